package com.invaract.sparkadapter.sandbox;

import com.invaract.sparkadapter.compat.CallStack;
import com.invaract.sparkadapter.compat.Reflect;
import java.nio.charset.StandardCharsets;
import java.util.List;
import scala.Option;

/**
 * Stands in for Kafka, with one partition of a few messages. A contract does not describe a
 * payload.
 */
final class Kafka {
  private static final String PACKAGE = "org.apache.spark.sql.kafka010.";
  private static final long MESSAGES = 3;

  private Kafka() {}

  static void offsets(Call call) throws ReflectiveOperationException {
    Object strategy = call.arguments[0];
    boolean hasTopics = Reflect.getter(strategy.getClass(), "topics").isPresent();
    Object topic = hasTopics ? Reflect.list(Reflect.get(strategy, "topics")).get(0) : "generated";
    Object partition =
        Reflect.construct(call.sibling("org.apache.kafka.common.TopicPartition"), topic, 0);
    Object range =
        Reflect.construct(
            call.sibling(PACKAGE + "KafkaOffsetRange"), partition, 0L, MESSAGES, Option.empty());
    Class<?> position = call.sibling(PACKAGE + "KafkaSourceOffset");
    call.answer(
        Inert.of(
            call.sibling(PACKAGE + "KafkaOffsetReader"),
            (method, arguments) -> {
              String name = method.getName();
              if (name.startsWith("getOffsetRanges")) {
                return Reflect.seq(List.of(range));
              }
              // A stream that starts at the latest offset has to get the messages too.
              boolean isEnd =
                  name.equals("fetchLatestOffsets")
                      && !CallStack.frames().toString().contains("InitialPartitionOffsets");
              Object offsets =
                  new scala.collection.immutable.Map.Map1<>(partition, isEnd ? MESSAGES : 0L);
              return method.getReturnType() == position
                  ? Reflect.construct(position, offsets)
                  : offsets;
            }));
  }

  static void message(Call call) throws ReflectiveOperationException {
    Object topic = Reflect.get(call.self, "topicPartition", "topic");
    Object offset = call.arguments[0];
    call.answer(
        call.sibling("org.apache.kafka.clients.consumer.ConsumerRecord")
            .getConstructor(String.class, int.class, long.class, Object.class, Object.class)
            .newInstance(
                topic,
                0,
                offset,
                offset.toString().getBytes(StandardCharsets.UTF_8),
                "{}".getBytes(StandardCharsets.UTF_8)));
  }
}
