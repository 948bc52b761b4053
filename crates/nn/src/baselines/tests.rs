use factloom_core::{Example, Matrix, Schema};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

use super::*;
use crate::backbone::Backbone;
use crate::encoder::{Adapter, Encoder, States, Tape, Transposes};
use crate::model::Precision;
use crate::parameters::Parameters;
use crate::tokens::Tokeniser;

/// `tests/checkpoints/make.py` wrote these.
fn checkpoint(name: &str, method: Method) -> Backbone {
    let folder = format!("{}/tests/checkpoints/{name}", env!("CARGO_MANIFEST_DIR"));
    Backbone::find(&folder, &()).unwrap().for_method(method)
}

fn frame(backbone: &Backbone, method: Method) -> Frame {
    let marked = "<e2>Ada Roe</e2> left <e1>Tarn Shipping</e1> in May.".to_owned();
    let mut example = Example::try_from(marked).unwrap();
    example.kinds = [Some(MentionType::Organisation), Some(MentionType::Person)];
    let tokeniser = Tokeniser::load(backbone).unwrap();
    Frame::new(method.baseline().unwrap(), &example, &tokeniser).unwrap().unwrap()
}

#[test]
fn published_formats_give_the_states_that_transformers_does() {
    #[derive(Deserialize)]
    struct Expected {
        ids: Vec<u32>,
        states: Vec<f32>,
    }
    for (name, method) in [("luke", Method::Luke), ("spanbert", Method::Spanbert)] {
        let (backbone, baseline) = (checkpoint(name, method), method.baseline().unwrap());
        let expected = std::fs::read(backbone.files.folder.join("expected.json")).unwrap();
        let expected: Expected = serde_json::from_slice(&expected).unwrap();
        let (frame, encoder) =
            (frame(&backbone, method), Encoder::load(&backbone, 2, None, None).unwrap());
        assert_eq!(frame.ids.len(), expected.ids.len() + baseline.entities(), "{name}");

        let batch = batch(&[&frame], baseline, &encoder, &Parameters::default()).unwrap();
        let found = encoder.forward(&batch, &mut ()).unwrap().last.data;
        let worst =
            found.iter().zip(&expected.states).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max);
        assert!(found.len() == expected.states.len() && worst < 1e-3, "{name} is off by {worst}");
        assert!(backbone.word_head().is_some());
    }
}

#[test]
fn gradients_through_entity_aware_attention_match_finite_differences() {
    let (backbone, rng) =
        (checkpoint("luke", Method::Luke), &mut Xoshiro256PlusPlus::seed_from_u64(1));
    let (frame, encoder) =
        (frame(&backbone, Method::Luke), Encoder::load(&backbone, 2, None, None).unwrap());
    let transposes = Transposes::load(&backbone, 2, Precision::F32).unwrap();
    let mut all = Adapter::initial(&backbone.config, 2, 2, rng);
    all.insert_random("adapter.0.up", 2, 6 * 16, rng);
    all.insert_random("virtual.entity.1", 1, 16, rng);
    all.insert_random("weights", frame.ids.len(), 16, rng);
    let solve = |all: &Parameters| {
        let (adapter, last) =
            (Adapter::new(all, &backbone.config, 2).unwrap(), all.0["weights"].clone());
        let mut tape = Tape::new(&adapter, &transposes, 0.0, 0);
        let batch = batch(&[&frame], &Luke, &encoder, all).unwrap();
        let states = encoder.forward(&batch, &mut tape).unwrap().last;
        let loss: f64 = states.data.iter().zip(&last.data).map(|(a, b)| f64::from(a * b)).sum();
        let middle = Matrix::zeros(last.rows, last.cols);
        let (mut found, rows) =
            tape.backward(&encoder, &batch, States { middle, last, ..States::default() });
        found.insert("virtual.entity.1", rows.select([rows.rows - 1]));
        (loss, found)
    };
    let found = solve(&all).1;
    for name in ["adapter.0.up", "adapter.0.down", "adapter.4.up", "virtual.entity.1"] {
        let length = found.0[name].data.iter().map(|g| g * g).sum::<f32>().sqrt();
        let loss_at = |step: f32| {
            let mut moved = all.clone();
            moved.0.get_mut(name).unwrap().add_scaled(&found.0[name], step / length);
            solve(&moved).0
        };
        let slope = (loss_at(4e-3) - loss_at(-4e-3)) / 8e-3;
        assert!((slope / f64::from(length) - 1.0).abs() < 0.02, "{name}: {slope} against {length}");
    }
}

#[test]
fn the_prompts_are_those_of_their_papers() {
    let backbone = Backbone::find("distilbert/distilroberta-base", &()).unwrap();
    let tokenizer = tokenizers::Tokenizer::from_file(&backbone.files.tokenizer).unwrap();
    let text = |method| {
        tokenizer.decode(&frame(&backbone, method).ids, false).unwrap().replace("<mask>", " _")
    };
    let sentence = "<s> Ada Roe left Tarn Shipping in May.";
    assert_eq!(
        text(Method::Ptr),
        format!("{sentence} the _ Tarn Shipping _ _ _ the _ Ada Roe</s>")
    );
    assert_eq!(
        text(Method::Knowprompt),
        format!("{sentence}</s> _ Tarn Shipping _ _ _ Ada Roe _</s>")
    );
    let prompt = frame(&backbone, Method::Knowprompt);
    assert_eq!((prompt.read.len(), prompt.virtuals.len()), (1, 4));

    let schema = "[relations.sells]\ndescription = 'is sold by'\nroles = ['product', 'firm']";
    let relation = &Schema::parse(schema).unwrap().relations[0];
    let words = |reversed| {
        Ptr.label_words(Some((relation, reversed))).unwrap().into_iter().map(|own| own.words)
    };
    assert!(words(false).eq(["product", "is", "sold", "by", "firm"]));
    assert!(words(true).eq(["firm", "is", "sold", "by", "product"]));
}
