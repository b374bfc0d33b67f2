package com.invaract.sparkadapter.holds;

import static com.invaract.sparkadapter.testing.RemovalCases.DROP;
import static com.invaract.sparkadapter.testing.RemovalCases.DROP_AND_CREATE;
import static com.invaract.sparkadapter.testing.RemovalCases.DROP_DATABASE;
import static com.invaract.sparkadapter.testing.RemovalCases.DROP_PARTITIONS;
import static com.invaract.sparkadapter.testing.RemovalCases.PURGE;
import static com.invaract.sparkadapter.testing.RemovalCases.RENAME_AND_DROP;
import static com.invaract.sparkadapter.testing.RemovalCases.TRUNCATE;
import static com.invaract.sparkadapter.testing.RemovalCases.TRUNCATE_PARTITIONS;
import static com.invaract.sparkadapter.testing.RemovalCases.on;

import com.invaract.sparkadapter.testing.Engine;
import com.invaract.sparkadapter.testing.ObjectStore;
import com.invaract.sparkadapter.testing.RebuiltOutput.Kind;
import com.invaract.sparkadapter.testing.ReplayCheck;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.extension.ExtendWith;

/** What a job removes from a table of the metastore survives the refusal of its refill. */
@ExtendWith(ReplayCheck.class)
class RemovalsTest {
  private static final String BY_ID = " PARTITIONED BY (id)";
  private static final Kind HIVE = new Kind("Hive", Engine.HIVE, "STORED AS TEXTFILE");
  private static final Kind PARTITIONED_HIVE =
      new Kind("partitioned Hive", Engine.HIVE, "STORED AS TEXTFILE" + BY_ID);

  @TestFactory
  Stream<DynamicTest> removals() {
    Engine memory = Engine.IN_MEMORY;
    return Stream.of(
            on(
                new Kind("Parquet", memory, "USING parquet"),
                DROP,
                PURGE,
                DROP_AND_CREATE,
                TRUNCATE,
                RENAME_AND_DROP,
                DROP_DATABASE),
            on(
                new Kind("partitioned Parquet", memory, "USING parquet" + BY_ID),
                DROP,
                TRUNCATE,
                DROP_PARTITIONS,
                TRUNCATE_PARTITIONS,
                RENAME_AND_DROP),
            on(HIVE, DROP, TRUNCATE),
            on(PARTITIONED_HIVE, DROP_PARTITIONS),
            on(onStore(memory, "USING parquet"), DROP, DROP_AND_CREATE, TRUNCATE))
        .flatMap(Function.identity());
  }

  @Tag("slow")
  @TestFactory
  Stream<DynamicTest> furtherRemovalsInHive() {
    return Stream.of(
            on(
                new Kind("Parquet in Hive", Engine.HIVE, "USING parquet" + BY_ID),
                DROP,
                TRUNCATE,
                DROP_PARTITIONS),
            on(HIVE, DROP_AND_CREATE, RENAME_AND_DROP, DROP_DATABASE),
            on(PARTITIONED_HIVE, DROP, TRUNCATE_PARTITIONS),
            on(onStore(Engine.HIVE, "USING parquet" + BY_ID), DROP))
        .flatMap(Function.identity());
  }

  static Kind onStore(Engine engine, String using) {
    return new Kind(
        engine + " on an object store", () -> ObjectStore.job(engine), "$DB.t", using, null);
  }
}
