//! Scores models on labelled data, with and without co-set expansion.

use factloom_core::fusion::{Case, Fused, Variant};
use factloom_core::metrics::{Metrics, Outcome, Scores};
use factloom_core::{
    Annotations, Argument, Class, Encoded, Example, Gazetteer, Labelled, Pair, Progress, Schema,
    Thresholds, Unit,
};
use factloom_nn::Precision;
use factloom_nn::train::{DataSet, Questions, Recipe, read_labelled};
use serde::Serialize;

use crate::engine::{Engine, ModelChoice};
use crate::error::{Error, Result};
use crate::seeds;

/// The paper's seeds for each class.
const SEEDS: usize = 5;
/// The held-out sentences choose among these. Without any, the first is taken.
const LAMBDAS: [f32; 4] = [2.0, 1.0, 4.0, 8.0];
const SENTENCES_AT_ONCE: usize = 512;

#[derive(Clone, Debug, Default)]
pub struct EvalOptions {
    /// The recipe's data gives the seeds, the pool and the held-out sentences for the paper's
    /// variants. Without it, each model is scored as `extract` uses it.
    pub recipe: Option<Recipe>,
    /// Adds a variant with Eq. 3 to 5 as the paper prints them.
    pub printed_equations: bool,
    /// Adds a variant whose exemplars are averaged masks, and whose seeds are Hearst probes.
    pub printed_vectors: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Evaluation {
    pub relations: Vec<String>,
    pub runs: Vec<Run>,
}

/// One model in one variant.
#[derive(Clone, Debug, Serialize)]
pub struct Run {
    pub model: String,
    pub method: &'static str,
    pub variant: String,
    pub metrics: Metrics,
    pub held_out_f1: Option<f32>,
    /// The λ of Eq. 2, where the variant has one.
    pub lambda: Option<f32>,
    /// How many exemplars expansion added, and how many of those have the right class.
    pub added: Option<(usize, usize)>,
    /// Each class with its contrastive classes.
    pub contrastive: Vec<(String, Vec<String>)>,
}

/// Scores each of `models` on the labelled sentences of `test`.
pub fn evaluate(
    test: &DataSet,
    schema: &Schema,
    models: &[ModelChoice],
    options: &EvalOptions,
    progress: &dyn Progress,
) -> Result<Evaluation> {
    let sentences = read_labelled(test, schema)?;
    let study =
        options.recipe.as_ref().map(|recipe| Study::new(&sentences, recipe, schema)).transpose()?;
    let mut runs = Vec::new();
    for choice in models {
        let engine = Engine::new(choice, Precision::Int8)?;
        let model =
            choice.folder.as_ref().map_or("built-in".into(), |own| own.display().to_string());
        if !schema
            .relations
            .iter()
            .any(|own| !own.trained || engine.heads.relations.contains_key(&own.name))
        {
            return Err(Error::Eval(format!(
                "the model {model} knows none of the schema's relations"
            )));
        }
        engine.model(progress)?;
        progress.start(&format!("Scoring {model}"), None, Unit::Items);
        let run = |variant: &str, outcomes: &[Outcome]| Run {
            model: model.clone(),
            method: engine.method().name(),
            variant: variant.into(),
            metrics: Metrics::new(outcomes, schema.relations.len()),
            held_out_f1: None,
            lambda: None,
            added: None,
            contrastive: Vec::new(),
        };
        match &study {
            Some(study) => runs.extend(study.variants(&engine, options, run)?),
            None => {
                runs.push(run("as extracted", &extracted(&sentences, schema, &engine, progress)?))
            }
        }
    }
    Ok(Evaluation {
        relations: schema.relations.iter().map(|own| own.name.clone()).collect(),
        runs,
    })
}

fn extracted(
    sentences: &[Labelled],
    schema: &Schema,
    engine: &Engine,
    progress: &dyn Progress,
) -> Result<Vec<Outcome>> {
    let schema = &schema.trained_as(&engine.heads);
    let seeds = seeds::gather(schema, engine, None, progress)?;
    let classifier = engine.classifier(schema, &seeds, &Thresholds::new())?;
    let (model, listed, mut outcomes) =
        (engine.model(progress)?, Gazetteer::new(&schema.types), Vec::new());
    for sentences in sentences.chunks(SENTENCES_AT_ONCE) {
        let examples = sentences.iter().map(|own| Some(own.question(schema)?.0));
        let encoded = match examples.collect::<Option<Vec<Example>>>() {
            Some(examples) => {
                let given = |(example, vector): (&Example, Option<_>)| {
                    let [subject, object] = [0, 1].map(|at| Argument { mention: at, kind: None });
                    let annotations = Annotations {
                        mentions: example.mentions().into(),
                        ..Annotations::default()
                    };
                    Encoded {
                        annotations,
                        pairs: Vec::from_iter(vector.map(|vector| Pair {
                            subject,
                            object,
                            vector,
                        })),
                    }
                };
                examples.iter().zip(model.encode_examples(examples.iter())?).map(given).collect()
            }
            None => model
                .encode(&sentences.iter().map(Labelled::document).collect::<Vec<_>>(), &listed)?,
        };
        outcomes.extend(
            sentences
                .iter()
                .zip(&encoded)
                .flat_map(|(own, encoded)| own.judge(encoded, &classifier, schema)),
        );
    }
    Ok(outcomes)
}

/// The paper's experiment on one data set.
struct Study<'a> {
    schema: &'a Schema,
    seed: u64,
    /// The training pairs, the held-out ones and the test's, in that order.
    questions: Vec<(Example, Option<Class>)>,
    ends: [usize; 2],
    /// Positions among the training pairs.
    seeds: Vec<usize>,
}

impl<'a> Study<'a> {
    fn new(test: &[Labelled], recipe: &Recipe, schema: &'a Schema) -> Result<Study<'a>> {
        let data = Questions::read(recipe, schema)?;
        if test.iter().any(|sentence| sentence.pair.is_none()) {
            return Err(Error::Eval(
                "the variants need test data with one pair in each sentence".into(),
            ));
        }
        let test = test
            .iter()
            .filter_map(|own| own.question(schema))
            .map(|(example, class)| (example, Some(class)));
        let seeds = data.draw(recipe.seeds.unwrap_or(SEEDS), recipe);
        let ends = [data.training.len(), data.training.len() + data.held_out.len()];
        let questions = data.training.into_iter().chain(data.held_out).chain(test).collect();
        Ok(Study { schema, seed: recipe.seed, questions, ends, seeds })
    }

    fn variants(
        &self,
        engine: &Engine,
        options: &EvalOptions,
        run: impl Fn(&str, &[Outcome]) -> Run,
    ) -> Result<Vec<Run>> {
        let vectors =
            engine.model(&())?.encode_examples(self.questions.iter().map(|own| &own.0))?;
        let mut cases: Vec<Case> = self
            .questions
            .iter()
            .zip(vectors)
            .map(|(own, vector)| Case::new(vector, own.1))
            .collect();
        let mut seeds: Vec<Case> = self.seeds.iter().map(|&at| cases[at].clone()).collect();
        let mut runs = Vec::new();
        for (variant, name) in [
            (Variant::Original, "original"),
            (Variant::WithoutNegatives, "co w/o neg"),
            (Variant::Co, "co"),
        ] {
            runs.push(
                self.tuned(engine, variant, (&cases, &seeds), |outcomes| run(name, outcomes)),
            );
        }
        if options.printed_vectors {
            seeds = self.mask(engine, &mut cases)?;
        }
        let (variant, name) = match (options.printed_equations, options.printed_vectors) {
            (true, true) => (Variant::Printed, "co, as printed"),
            (true, false) => (Variant::Printed, "co, printed equations"),
            (false, true) => (Variant::Co, "co, printed vectors"),
            (false, false) => return Ok(runs),
        };
        runs.push(self.tuned(engine, variant, (&cases, &seeds), |outcomes| run(name, outcomes)));
        Ok(runs)
    }

    /// Gives `cases` the paper's own vectors to compare, and returns the seeds' probes. A seed with
    /// no relation has nothing to state in a probe, so it stays in its sentence.
    fn mask(&self, engine: &Engine, cases: &mut [Case]) -> Result<Vec<Case>> {
        let mut probes: Vec<(usize, Example)> = Vec::new();
        for &at in &self.seeds {
            let (example, class) = &self.questions[at];
            let Some(r) = class.and_then(Class::relation) else {
                probes.push((at, example.clone()));
                continue;
            };
            let mut names =
                [example.subject, example.object].map(|span| &example.text.as_str()[span]);
            names.rotate_left(usize::from(*class == Some(Class::Reverse(r))));
            let own = self.schema.relations[r].probes_of(["one", "another"], names);
            probes.extend(own.into_iter().map(|probe| (at, probe)));
        }
        let examples: Vec<&Example> = self
            .questions
            .iter()
            .map(|own| &own.0)
            .chain(probes.iter().map(|own| &own.1))
            .collect();
        let vectors = engine.model(&())?.averaged_masks(&examples, self.ends[0])?;
        let mut vectors = vectors.into_iter().map(|vector| Case::new(vector, None).likeness);
        cases.iter_mut().zip(&mut vectors).for_each(|(case, likeness)| case.likeness = likeness);
        Ok(probes
            .iter()
            .zip(vectors)
            .map(|((at, _), likeness)| Case { likeness, ..cases[*at].clone() })
            .collect())
    }

    /// The variant with the λ that does best on the held-out pairs.
    fn tuned(
        &self,
        engine: &Engine,
        variant: Variant,
        (cases, seeds): (&[Case], &[Case]),
        run: impl Fn(&[Outcome]) -> Run,
    ) -> Run {
        let [training, held_out, test] =
            [0..self.ends[0], self.ends[0]..self.ends[1], self.ends[1]..cases.len()]
                .map(|part| &cases[part]);
        let lambdas = match variant {
            Variant::Original => &[0.0][..],
            _ if held_out.is_empty() => &LAMBDAS[..1],
            _ => &LAMBDAS,
        };
        let mut classes: Vec<Class> = seeds.iter().filter_map(|seed| seed.class).collect();
        classes.dedup();
        let tune = |&lambda: &f32| {
            let mut fused = Fused::new(self.schema, &engine.heads, classes.clone(), seeds, lambda);
            fused.tune(training, variant, self.seed);
            (Scores::micro(&fused.judge(held_out)).f1, lambda, fused)
        };
        let best =
            lambdas.iter().map(tune).reduce(|best, next| if next.0 > best.0 { next } else { best });
        let (f1, lambda, fused) = best.expect("there is a λ");

        let (name, fuses) = (|class: &Class| class.name(self.schema), variant != Variant::Original);
        let right = fused.added.iter().filter(|&&(at, class)| training[at].class == Some(class));
        let contrastive =
            fused.contrastive_classes().filter(|_| variant != Variant::WithoutNegatives);
        Run {
            held_out_f1: (!held_out.is_empty()).then_some(f1),
            lambda: fuses.then_some(lambda),
            added: (fuses && training.iter().all(|case| case.class.is_some()))
                .then(|| (fused.added.len(), right.count())),
            contrastive: contrastive
                .map(|(class, rivals)| (name(&class), rivals.iter().map(name).collect()))
                .collect(),
            ..run(&fused.judge(test))
        }
    }
}
