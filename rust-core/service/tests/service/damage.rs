//! The targets that take a plan, on recordings and on damaged copies of them.

use invaract_beam as beam;
use invaract_model::engine::Engine;
use invaract_spark::commands;
use serde_json::{Value, json};

use crate::targets::mutation::{Words, damage_words, mutate};
use crate::targets::{self, BEAM_PIPELINES, Job, LAKE, Profile, SPARK_PLANS, requests};
use crate::{ELSEWHERE, field, insert, message, rows};

fn damage(files: &[&str], copies: u64, target: fn(&[u8])) {
    let words = Words::in_texts(files.iter().copied());
    for (number, recorded) in (0..).zip(requests(files)) {
        target(recorded.to_string().as_bytes());
        for seed in number * copies..(number + 1) * copies {
            let mut request = recorded.clone();
            mutate(&mut request, seed, &words);
            target(request.to_string().as_bytes());
        }
    }
}

#[test]
fn no_damage_to_a_plan_is_too_much() {
    damage(&SPARK_PLANS, 4, targets::spark_plan);
}

#[test]
fn no_damage_to_a_packed_plan_is_too_much() {
    for (number, recorded) in (0..).zip(requests(&SPARK_PLANS)) {
        let (request, table) = targets::packing::split(recorded);
        let job = Job::open("spark", Profile::Strict, LAKE.as_bytes()).unwrap();
        let cut = job.check_with(request.clone(), &table[..table.len() / 4]);
        assert!(message(&cut).contains("the serialised plan is malformed"), "{cut}");
        for seed in number * 20..(number + 1) * 20 {
            let mut table = table.clone();
            damage_words(&mut table, seed);
            job.check_with(request.clone(), &table);
        }
    }
}

#[test]
fn a_query_that_the_shim_left_out_is_never_guessed() {
    let mut request = insert();
    let query = field(&mut request, 0, "query").unwrap().as_u64().unwrap();
    rows(&mut request)[query as usize] = Value::Null;
    let job = Job::open("spark", Profile::Lenient, ELSEWHERE).unwrap();

    assert!(message(&job.check(request)).contains("UNVERIFIABLE_WRITE"));
}

#[test]
fn no_damage_to_a_pipeline_is_too_much() {
    damage(&BEAM_PIPELINES, 6, targets::beam_pipeline);
}

/// Names that a vendor's class, or one of a later release, could have.
fn strangers(class: &str) -> [String; 4] {
    let name = class.rsplit('.').next().unwrap();
    [
        "com.example.Novel".to_owned(),
        format!("com.example.{name}"),
        format!("{class}V2"),
        class.to_uppercase(),
    ]
}

#[test]
fn a_spark_write_under_an_unknown_name_never_passes() {
    let job = || Job::open("spark", Profile::Lenient, ELSEWHERE).unwrap();
    for recorded in requests(&SPARK_PLANS) {
        let answer = job().check(recorded.clone());
        assert!(answer.get("pass").is_some(), "{}", message(&answer));

        // Rows are in the order of their distance from the root, and so are classes.
        let classes = recorded["check"]["plan"]["classes"].as_array().unwrap();
        let name = |class: &Value| class["name"].as_str().unwrap().to_owned();
        let write = classes.iter().position(|it| commands::is_checked(&name(it))).unwrap();
        for stranger in strangers(&name(&classes[write])) {
            for kind in ["command", "plan", "other"] {
                let mut request = recorded.clone();
                let class = &mut request["check"]["plan"]["classes"][write];
                (class["name"], class["kind"]) = (json!(stranger), json!(kind));
                let answer = job().check(request);
                assert!(message(&answer).contains("UNVERIFIABLE_WRITE"), "{stranger}: {answer}");
            }
        }
    }
}

#[test]
fn a_beam_write_under_an_unknown_name_never_passes() {
    let sdks = [("beamJava", Engine::BeamJava), ("beamPython", Engine::BeamPython)];
    for ((sdk, engine), file) in sdks.into_iter().zip(BEAM_PIPELINES) {
        for recorded in requests(&[file]) {
            let job = || Job::open(sdk, Profile::Lenient, ELSEWHERE).unwrap();
            // A pipeline has to write every output, so that fault is there from the start.
            let answer = job().check(recorded.clone());
            assert!(!message(&answer).contains("UNVERIFIABLE_WRITE"), "{}", message(&answer));

            for way in 0..4 {
                let mut request = recorded.clone();
                let steps = request["checkPipeline"]["pipeline"]["steps"].as_array_mut().unwrap();
                for class in steps.iter_mut().flat_map(|it| it["classes"].as_array_mut().unwrap()) {
                    if beam::is_checked(engine, class.as_str().unwrap()) {
                        *class = json!(strangers(class.as_str().unwrap())[way]);
                    }
                }
                let answer = job().check(request);
                assert!(message(&answer).contains("UNVERIFIABLE_WRITE"), "{way}: {answer}");
            }
        }
    }
}
