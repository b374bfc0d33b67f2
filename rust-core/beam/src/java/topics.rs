//! KafkaIO and PubsubIO. Of a Kafka client's configuration, only the servers are read.

use invaract_model::ir::Extracted;

use super::read_per_element;
use crate::facts::Facts;
use crate::io;
use crate::role::{Endpoint, Known, Role};

macro_rules! kafka_read {
    ($class:literal, $path:literal) => {
        known!($class, in $path [
            "getConsumerConfig()[bootstrap.servers]",
            "getTopics()",
            "getTopicPartitions().*.topic()",
            "getTopicPattern().pattern()",
        ], |facts, path| Role::Read(kafka_read(facts, path)))
    };
}

macro_rules! kafka_write {
    ($class:literal, $path:literal) => {
        known!($class, in $path [
            "getTopic()",
            "getWriteRecordsTransform().getProducerConfig()[bootstrap.servers]",
        ], |facts, path| Role::Write(kafka_write(facts, path)))
    };
}

const TOPIC: &str = "getTopicProvider().asPath()";
const SUBSCRIPTION: &str = "getSubscriptionProvider().asPath()";
const DEAD_LETTERS: &str = "getDeadLetterTopicProvider()";
const SOURCE_TOPIC: &str = "getTopicProvider().getPath()";
const SOURCE_SUBSCRIPTION: &str = "getSubscriptionProvider().getPath()";

pub const TRANSFORMS: &[Known] = &[
    kafka_read!("io.kafka.KafkaIO$Read", ""),
    kafka_read!("io.kafka.KafkaIO$TypedWithoutMetadata", "read."),
    kafka_read!("io.kafka.KafkaIO$RowsWithMetadata", "read."),
    known!("io.kafka.KafkaIO$ReadSourceDescriptors", read_per_element("the topics")),
    kafka_write!("io.kafka.KafkaIO$Write", ""),
    kafka_write!("io.kafka.KafkaIO$KafkaValueWrite", "kvWriteTransform."),
    // A record's own topic outranks the one that the transform is given.
    known!("io.kafka.KafkaIO$WriteRecords", ["getTopic()"], |_| Role::Write(Err(per_element()))),
    known!("io.gcp.pubsub.PubsubIO$Read", [TOPIC, SUBSCRIPTION, DEAD_LETTERS], |facts| {
        // With a dead-letter topic it also writes, so it is checked by its source and that write.
        match facts.is_set(DEAD_LETTERS, "its dead-letter topic") {
            Ok(false) => Role::Read(pubsub_read(facts, SUBSCRIPTION, TOPIC)),
            _ => Role::Ordinary,
        }
    }),
    known!("io.gcp.pubsub.PubsubUnboundedSource", [SOURCE_TOPIC, SOURCE_SUBSCRIPTION], |facts| {
        Role::Read(pubsub_read(facts, SOURCE_SUBSCRIPTION, SOURCE_TOPIC))
    }),
    known!("io.gcp.pubsub.PubsubIO$Write", [TOPIC], |facts| Role::Write(pubsub_write(facts))),
];

fn per_element() -> String {
    "its topic is chosen for each element".to_owned()
}

fn servers(facts: &Facts<'_>, probe: &str) -> Extracted<String> {
    let servers = facts.texts(probe, "its list of servers")?;
    Ok(servers.ok_or("its list of servers is not set")?.join(","))
}

/// A pattern stands as the name of its topics, as it does on Spark.
fn kafka_read(facts: &Facts<'_>, path: &str) -> Extracted<Endpoint> {
    let mut topics = Vec::new();
    for probe in ["getTopics()", "getTopicPartitions().*.topic()", "getTopicPattern().pattern()"] {
        topics.extend(facts.texts(&format!("{path}{probe}"), "its topic")?.unwrap_or_default());
    }
    topics.sort_unstable();
    topics.dedup();
    if topics.is_empty() {
        return Err("its topics are found as the job runs".to_owned());
    }
    let servers = servers(facts, &format!("{path}getConsumerConfig()[bootstrap.servers]"))?;
    Ok(io::kafka(&servers, &topics))
}

fn kafka_write(facts: &Facts<'_>, path: &str) -> Extracted<Endpoint> {
    let probe = format!("{path}getWriteRecordsTransform().getProducerConfig()[bootstrap.servers]");
    let topic = facts.text(&format!("{path}getTopic()"), "its topic")?;
    Ok(io::kafka(&servers(facts, &probe)?, &[topic]))
}

fn pubsub_read(facts: &Facts<'_>, subscription: &str, topic: &str) -> Extracted<Endpoint> {
    let path = match facts.optional_text(subscription, "its subscription")? {
        Some(subscription) => subscription,
        None => facts.text(topic, "its topic")?,
    };
    Ok(io::pubsub(path)?.with_columns(facts.output_columns()))
}

fn pubsub_write(facts: &Facts<'_>) -> Extracted<Endpoint> {
    let topic = facts.optional_text(TOPIC, "its topic")?.ok_or_else(per_element)?;
    Ok(io::pubsub(topic)?.with_columns(facts.input_columns()))
}
