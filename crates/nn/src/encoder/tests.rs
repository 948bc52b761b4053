use candle_core::{DType, Device, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::xlm_roberta::{Config, XLMRobertaModel};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::*;
use crate::heads;
use crate::model::Precision;
use crate::parameters::Parameters;
use crate::tokens::Tokeniser;

const SENTENCES: [&str; 3] = [
    "Ingrid Solheim, the chief executive of Tarn Shipping, spoke in Bergen on Monday.",
    "Rain.",
    "Prices fell by 3.5% after Paweł Żak of the U.S. Treasury said that he would resign.",
];

fn backbone() -> Backbone {
    Backbone::find("distilbert/distilroberta-base", &()).unwrap()
}

fn windows(backbone: &Backbone, texts: &[&str]) -> Vec<Window> {
    let tokeniser = Tokeniser::load(backbone).unwrap();
    texts.iter().flat_map(|text| tokeniser.windows(text, (0..text.len()).into()).unwrap()).collect()
}

fn dot(a: &[f32], b: &[f32]) -> f64 {
    a.iter().zip(b).map(|(&x, &y)| f64::from(x) * f64::from(y)).sum()
}

fn cosine(a: &[f32], b: &[f32]) -> f64 {
    dot(a, b) / (dot(a, a) * dot(b, b)).sqrt()
}

fn smoothing(backbone: &Backbone, layers: usize) -> Smoothing {
    let other = [
        "The mill, which was built in 1890, closed last year.",
        "\"We won,\" said Ada Roe of Leeds.",
    ];
    Smoothing::measure(backbone, layers, &Batch::new(&windows(backbone, &other))).unwrap()
}

#[test]
fn both_precisions_agree_with_candle_transformers() {
    let backbone = backbone();
    let mut config: serde_json::Value =
        serde_json::from_slice(&std::fs::read(&backbone.files.config).unwrap()).unwrap();
    config["position_embedding_type"] = "absolute".into();
    let config: Config = serde_json::from_value(config).unwrap();
    let tensors = candle_core::safetensors::load(&backbone.files.weights, &Device::Cpu).unwrap();
    let reference = XLMRobertaModel::new(
        &config,
        VarBuilder::from_tensors(tensors, DType::F32, &Device::Cpu).pp("roberta"),
    )
    .unwrap();

    let windows = windows(&backbone, &SENTENCES);
    let mut expected = Vec::new();
    for window in &windows {
        let ids = Tensor::new(window.ids.as_slice(), &Device::Cpu).unwrap().unsqueeze(0).unwrap();
        let states = reference
            .forward(&ids, &ids.ones_like().unwrap(), &ids.zeros_like().unwrap(), None, None, None)
            .unwrap();
        expected.extend(heads::matrix(&states.squeeze(0).unwrap()).unwrap().data);
    }
    let run = |smoothing| {
        Encoder::load(&backbone, 6, None, smoothing)
            .unwrap()
            .forward(&Batch::new(&windows), &mut ())
            .unwrap()
            .last
    };

    let exact = run(None);
    assert_eq!(exact.data.len(), expected.len());
    let worst = exact.data.iter().zip(&expected).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max);
    assert!(worst < 1e-3, "f32 is off by {worst}");
    let smoothing = smoothing(&backbone, 6);
    for (row, expected) in run(Some(&smoothing)).iter_rows().zip(expected.chunks(exact.cols)) {
        assert!(cosine(row, expected) > 0.99, "int8 has a cosine of {}", cosine(row, expected));
    }
}

#[test]
fn a_sentence_has_the_same_bits_in_any_batch() {
    let backbone = backbone();
    let encoder = Encoder::load(&backbone, 2, None, Some(&smoothing(&backbone, 2))).unwrap();
    let windows = windows(&backbone, &SENTENCES);
    let run =
        |windows: &[Window]| encoder.forward(&Batch::new(windows), &mut ()).unwrap().last.data;
    assert_eq!(run(&windows), windows.chunks(1).flat_map(run).collect::<Vec<_>>());
}

/// Two layers with an adapter that does something, and a loss that is linear in the states.
struct Problem {
    backbone: Backbone,
    batch: Batch,
    parameters: Parameters,
    weights: [Matrix; 2],
}

impl Problem {
    fn new() -> Problem {
        let (backbone, rng) = (backbone(), &mut Xoshiro256PlusPlus::seed_from_u64(7));
        let batch = Batch::new(&windows(&backbone, &SENTENCES[..2]));
        let mut parameters = Adapter::initial(&backbone.config, 2, 4, rng);
        parameters
            .0
            .values_mut()
            .flat_map(|matrix| &mut matrix.data)
            .for_each(|x| *x += rng.random_range(-0.02..0.02));
        let (rows, cols) = (batch.ids.len(), backbone.config.hidden_size);
        let weights = [(); 2].map(|()| {
            Matrix::new(rows, cols, (0..rows * cols).map(|_| rng.random_range(-1.0..1.0)).collect())
        });
        Problem { backbone, batch, parameters, weights }
    }

    fn solver(&self, precision: Precision) -> impl Fn(&Parameters) -> (f64, Parameters) {
        let smoothing = (precision == Precision::Int8).then(|| smoothing(&self.backbone, 2));
        let encoder = Encoder::load(&self.backbone, 2, None, smoothing.as_ref()).unwrap();
        let transposes = Transposes::load(&self.backbone, 2, precision).unwrap();
        move |parameters| {
            let adapter = Adapter::new(parameters, &self.backbone.config, 2).unwrap();
            let mut tape = Tape::new(&adapter, &transposes, 0.1, 3);
            let states = encoder.forward(&self.batch, &mut tape).unwrap();
            let [middle, last] = self.weights.clone();
            let loss = dot(&states.middle.data, &middle.data) + dot(&states.last.data, &last.data);
            (
                loss,
                tape.backward(&encoder, &self.batch, States { middle, last, ..States::default() })
                    .0,
            )
        }
    }
}

#[test]
fn each_gradient_matches_finite_differences_and_survives_int8() {
    let problem = Problem::new();
    let solve = problem.solver(Precision::F32);
    let (exact, rounded) =
        (solve(&problem.parameters).1, problem.solver(Precision::Int8)(&problem.parameters).1);
    assert_eq!(exact.0.len(), problem.parameters.0.len());
    for (name, gradient) in &exact.0 {
        let length = dot(&gradient.data, &gradient.data).sqrt();
        let loss_at = |step: f64| {
            let mut moved = problem.parameters.clone();
            moved.0.get_mut(name).unwrap().add_scaled(gradient, (step / length) as f32);
            solve(&moved).0
        };
        let slope = (loss_at(2e-3) - loss_at(-2e-3)) / 4e-3;
        assert!((slope / length - 1.0).abs() < 0.01, "{name}: {slope} against {length}");
        assert!(cosine(&gradient.data, &rounded.0[name].data) > 0.95, "{name}");
    }
}

/// The GPU's code, on a GPU if the build has one, and otherwise on candle's processor.
fn gpu_place() -> Place {
    let gpu = if cfg!(feature = "cuda") { Device::new_cuda(0) } else { Device::new_metal(0) };
    gpu.map_or(Place(Device::Cpu, DType::F32), Place::for_training)
}

#[test]
fn the_gpu_code_gives_the_states_and_gradients_of_the_processor() {
    let Problem { mut backbone, mut batch, mut parameters, weights: [middle, last] } =
        Problem::new();
    for entities in [0, 2] {
        let outer = || States { middle: middle.clone(), last: last.clone(), ..States::default() };
        if entities > 0 {
            (backbone, batch.entities) = (backbone.for_method(crate::Method::Luke), entities);
            let rng = &mut Xoshiro256PlusPlus::seed_from_u64(1);
            for site in [0, 4] {
                parameters.insert_random(format!("adapter.{site}.up"), 4, 6 * last.cols, rng);
            }
        }
        let adapter = Adapter::new(&parameters, &backbone.config, 2).unwrap();
        let (plain, transposes) = (
            Encoder::load(&backbone, 2, None, None).unwrap(),
            Transposes::load(&backbone, 2, Precision::F32).unwrap(),
        );
        let mut tape = Tape::new(&adapter, &transposes, 0.0, 0);
        let states = plain.forward(&batch, &mut tape).unwrap();
        let (gradients, rows) = tape.backward(&plain, &batch, outer());

        let half = Place::for_encoding(gpu_place().0);
        let folded = Encoder::load_on(Some(half), &backbone, 2, Some(&adapter), None).unwrap();
        assert!(
            cosine(&folded.forward(&batch, &mut ()).unwrap().last.data, &states.last.data) > 0.9999
        );
        let gpu = Encoder::load_on(Some(gpu_place()), &backbone, 2, None, None).unwrap();
        let embeddings = gpu.embeddings.of(&batch).unwrap();
        let found =
            gpu.gpu().unwrap().learn(&batch, embeddings, &adapter, 0.0, |_| Ok(outer())).unwrap();
        assert!(cosine(&found.1.data, &rows.data) > 0.99);
        for (name, expected) in &gradients.0 {
            assert!(cosine(&found.0.0[name].data, &expected.data) > 0.99, "{name}");
        }
    }
}

#[test]
fn a_folded_adapter_gives_what_training_saw() {
    let Problem { backbone, batch, parameters, .. } = Problem::new();
    let adapter = Adapter::new(&parameters, &backbone.config, 2).unwrap();
    let transposes = Transposes::load(&backbone, 2, Precision::F32).unwrap();
    let plain = Encoder::load(&backbone, 2, None, None).unwrap();
    let trained =
        plain.forward(&batch, &mut Tape::new(&adapter, &transposes, 0.0, 0)).unwrap().last;
    let folded = Encoder::load(&backbone, 2, Some(&adapter), None)
        .unwrap()
        .forward(&batch, &mut ())
        .unwrap()
        .last;
    let distance = |other: &Matrix| 1.0 - cosine(&trained.data, &other.data);
    assert!(1000.0 * distance(&folded) < distance(&plain.forward(&batch, &mut ()).unwrap().last));
}

#[test]
fn tokens_point_at_the_unchanged_text_whatever_its_typography() {
    let backbone = backbone();
    let (plain, typeset) =
        ("\"Ann's <mask> left Łódź\"", "“Ann’s\u{a0} <mask>\r\nle\u{ad}ft Łódź”");
    let found = windows(&backbone, &[plain, typeset]);
    assert_eq!(found[0].ids, found[1].ids);
    assert!(!found[0].ids.contains(&50264), "the mask's id");
    let town = typeset.find('Ł').unwrap()..typeset.find('”').unwrap();
    assert_eq!(&typeset[found[1].span(found[1].covered(town.into()))], "Łódź");

    let spaced = windows(&backbone, &["Roe ( E.U. ) 's aide , Bo .", "Roe (E.U.)'s aide, Bo."]);
    assert_eq!(spaced[0].ids, spaced[1].ids);
    let initials = &spaced[1].tokens[spaced[1].covered((5..8).into())];
    assert!(initials.len() == 3 && initials[1..].iter().all(|token| token.continues));

    let long = windows(&backbone, &[&"Solheim ".repeat(1000)]);
    assert!(long.iter().all(|window| window.ids.len() <= 256 && !window.tokens[0].continues));
    assert_eq!(
        long.iter().flat_map(|window| &window.tokens).filter(|token| !token.continues).count(),
        1000
    );
}
