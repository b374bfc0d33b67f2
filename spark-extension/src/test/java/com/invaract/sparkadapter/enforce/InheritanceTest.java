package com.invaract.sparkadapter.enforce;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.invaract.sparkadapter.testing.DataSnapshot;
import com.invaract.sparkadapter.testing.Job;
import com.invaract.sparkadapter.testing.OrdersContract;
import com.invaract.sparkadapter.testing.ReplayCheck;
import com.invaract.sparkadapter.testing.TableKind;
import com.invaract.verification.ContractViolationException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.types.DataTypes;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A verdict holds for one command and the plans that it raises, and for nothing else. */
@ExtendWith(ReplayCheck.class)
class InheritanceTest {
  /** What the function {@code nested} does. Spark evaluates it on the driver, as it optimises. */
  private static final ThreadLocal<Runnable> NESTED = new ThreadLocal<>();

  private static final String NESTING =
      "SELECT coalesce(nested(code), '') AS code, id FROM VALUES ('new', 2L) AS v(code, id)";

  @ParameterizedTest
  @EnumSource(names = {"FILES", "HIVE", "V2"})
  void aWriteAfterAPassedCtasInheritsNothing(TableKind store) {
    Job job = OrdersContract.govern(store.empty(), store.table, "saveMode: append");
    job.sql(store.sql("CREATE TABLE $T $FORMAT AS " + OrdersContract.GOOD));

    job.refuses(store.sql("INSERT INTO $T " + OrdersContract.BAD), OrdersContract.NULLS);
    job.refuses(
        store.sql("INSERT OVERWRITE $T " + OrdersContract.GOOD), "OUTPUT_SAVE_MODE_MISMATCH");
  }

  @Test
  void norDoesOneAfterACtasThatFailedAsItRan() {
    Job job = OrdersContract.govern(new Job(), "$DB.t", "");
    String failing = "CREATE TABLE t USING csv AS SELECT code, id, array(id) AS ids FROM source";
    assertThat(catchThrowable(() -> job.sql(failing))).hasMessageContaining("CSV");

    job.refuses("CREATE TABLE t USING parquet AS " + OrdersContract.BAD, OrdersContract.NULLS);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "CREATE TABLE t USING parquet AS ",
        "INSERT OVERWRITE DIRECTORY '$DIR/scratch' USING parquet ",
        "CREATE TABLE mem.s.t AS ",
        "EXPLAIN "
      })
  void aNestedWriteThatGoesElsewhereIsJudged(String outer) {
    Job job = new Job().given("CREATE TABLE mem.s.u (id BIGINT)");
    OrdersContract.govern(job, "$DB.t", "derivedFrom: []", "scratch=$DIR/scratch,mem.s.t");
    List<Throwable> outcomes = new ArrayList<>();
    List<ThrowingCallable> writes =
        List.of(
            () -> job.spark.range(1).write().parquet(job.path("stray")),
            () -> job.spark.range(1).writeTo("mem.s.u").append(),
            () -> job.sql("INSERT INTO mem.s.u VALUES (1)"));
    NESTED.set(() -> writes.forEach(write -> outcomes.add(catchThrowable(write))));
    job.spark
        .udf()
        .register("nested", (UDF1<String, String>) InheritanceTest::nested, DataTypes.StringType);

    job.sql(outer + NESTING);

    assertThat(outcomes)
        .isNotEmpty()
        .allSatisfy(it -> assertThat(it).isInstanceOf(ContractViolationException.class));
    assertThat(Path.of(job.path("stray"))).doesNotExist();
    assertThat(job.rows("mem.s.u")).isEmpty();
  }

  @Test
  void eightThreadsOfOneSessionEachGetTheirOwnVerdict() throws Exception {
    Job job = OrdersContract.govern(new Job(), "$DB.t*", "saveMode: overwrite");
    CyclicBarrier start = new CyclicBarrier(8);
    List<Callable<Throwable>> writers = new ArrayList<>();
    for (int i = 0; i < 8; i++) {
      String table = "t" + i;
      String query = i % 2 == 0 ? OrdersContract.GOOD : OrdersContract.BAD;
      job.given("CREATE TABLE " + table + " USING parquet AS SELECT 'old' AS code, 1L AS id");
      writers.add(
          () -> {
            start.await();
            return catchThrowable(
                () -> job.sql(query).write().mode("overwrite").saveAsTable(table));
          });
    }

    ExecutorService pool = Executors.newFixedThreadPool(8);
    List<Future<Throwable>> outcomes = pool.invokeAll(writers);
    pool.shutdown();

    for (int i = 0; i < 8; i += 2) {
      assertThat(outcomes.get(i).get()).isNull();
      assertThat(job.rows("t" + i)).containsExactly("new,2");
      assertThat(outcomes.get(i + 1).get()).isInstanceOf(ContractViolationException.class);
      assertThat(job.rows("t" + (i + 1))).containsExactly("old,1");
    }
  }

  @Test
  void aJobCannotChangeTheSettings() {
    Job job = OrdersContract.govern(TableKind.FILES.filled(), "$DB.t", "");
    job.sql("SET spark.invaract.mode=off", "SET spark.invaract.undeclaredOutputs=allow");
    job.spark.conf().set("spark.invaract.scratch", job.folder.toString());

    job.refuses("INSERT INTO t " + OrdersContract.BAD, OrdersContract.NULLS);
    job.refuses(
        "CREATE TABLE u USING parquet AS " + OrdersContract.GOOD, "OUTPUT_LOCATION_MISMATCH");
  }

  static Stream<String> explained() {
    return Stream.of(
        "EXPLAIN INSERT OVERWRITE t " + OrdersContract.BAD,
        "EXPLAIN EXTENDED CREATE TABLE u USING parquet AS " + OrdersContract.BAD,
        "EXPLAIN FORMATTED CREATE OR REPLACE TABLE mem.s.u AS " + OrdersContract.BAD,
        "EXPLAIN COST INSERT OVERWRITE DIRECTORY '$DIR/out' USING csv " + OrdersContract.BAD,
        "EXPLAIN TRUNCATE TABLE t",
        "EXPLAIN DROP TABLE t");
  }

  @ParameterizedTest
  @MethodSource("explained")
  void aBadStatementMayBeExplainedAndIsNotRemembered(String statement) {
    Job job = OrdersContract.govern(TableKind.FILES.filled(), "$DB.t", "saveMode: append");
    var before = DataSnapshot.of(job);

    // EXPLAIN would turn a refusal into its result.
    assertThat(job.sql(statement).head().getString(0))
        .contains("Physical Plan")
        .doesNotContain("Contract violation");

    assertThat(DataSnapshot.of(job)).isEqualTo(before);
    job.refuses("INSERT OVERWRITE t " + OrdersContract.GOOD, "OUTPUT_SAVE_MODE_MISMATCH");
  }

  private static String nested(String value) {
    NESTED.get().run();
    return value;
  }
}
