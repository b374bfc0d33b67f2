package com.invaract.sparkadapter.enforce;

import static org.apache.spark.sql.functions.expr;
import static org.assertj.core.api.Assertions.assertThat;

import com.invaract.sparkadapter.testing.Engine;
import com.invaract.sparkadapter.testing.Job;
import com.invaract.sparkadapter.testing.RowRulesTable;
import com.invaract.sparkadapter.testing.TableFormat;
import java.lang.reflect.InvocationTargetException;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** {@code Dataset.mergeInto}, which Spark 3 lacks and which is therefore called by reflection. */
class MergeIntoApiTest {
  private static final String KEYS = "t.id = s.id AND t.region = s.region";

  static Stream<TableFormat> formats() {
    return Stream.of(TableFormat.values()).filter(unused -> Engine.since(4, 0));
  }

  @ParameterizedTest(allowZeroInvocations = true)
  @MethodSource("formats")
  void isJudgedAsTheSameMergeInSqlIs(TableFormat format) throws Throwable {
    Job job = RowRulesTable.in(format);
    int id = 1000 + RowRulesTable.id();

    job.refuses(
        () -> merge(job, id, "t.id = s.id", "whenMatched", "delete"),
        "RULE_MERGE_CONDITION_VIOLATION");
    job.refuses(
        () -> merge(job, id, KEYS, "whenMatched", "updateAll"), "RULE_DISALLOWED_UPDATE_COLUMN");
    job.refuses(
        () -> merge(job, id, KEYS, "whenNotMatchedBySource", "delete"),
        "RULE_UNCONDITIONAL_DELETE");
    merge(job, id, KEYS, "whenNotMatched", "insertAll");

    assertThat(RowRulesTable.read(job, "note", id)).containsExactly("new");
  }

  private static void merge(Job job, int id, String condition, String when, String action)
      throws Throwable {
    try {
      Object step =
          Dataset.class
              .getMethod("mergeInto", String.class, Column.class)
              .invoke(job.sql(RowRulesTable.source(id)).as("s"), "t", expr(condition));
      for (String method : new String[] {when, action, "merge"}) {
        step = step.getClass().getMethod(method).invoke(step);
      }
    } catch (InvocationTargetException e) {
      throw e.getCause();
    }
  }
}
