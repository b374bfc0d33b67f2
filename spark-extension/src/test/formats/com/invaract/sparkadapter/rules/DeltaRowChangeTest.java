package com.invaract.sparkadapter.rules;

import static org.assertj.core.api.Assertions.assertThat;

import com.invaract.sparkadapter.testing.Job;
import com.invaract.sparkadapter.testing.RowRulesTable;
import com.invaract.sparkadapter.testing.TableFormat;
import io.delta.tables.DeltaMergeBuilder;
import io.delta.tables.DeltaTable;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Row changes through what only Delta has. */
@Tag("every-spark")
class DeltaRowChangeTest {
  private static final String UPDATES = "RULE_DISALLOWED_UPDATE_COLUMN";
  private static final String DELETES = "RULE_UNCONDITIONAL_DELETE";
  private static final String KEYS = "t.id = s.id AND t.region = s.region";

  @Test
  void judgesDeltaTableByNameAndByPath() {
    Job job = RowRulesTable.in(TableFormat.DELTA);
    int id = RowRulesTable.id();
    DeltaTable byName = DeltaTable.forName(job.spark, "t");
    DeltaTable byPath = DeltaTable.forPath(job.spark, job.path("warehouse/t"));

    for (DeltaTable table : new DeltaTable[] {byName, byPath}) {
      job.refuses(table::delete, DELETES);
      job.refuses(() -> table.delete("1 = 1"), DELETES);
      job.refuses(() -> table.updateExpr(Map.of("addr.zip", "'02'")), UPDATES);
      job.refuses(
          () -> merge(job, table, id, "t.id = s.id").whenNotMatched().insertAll().execute(),
          "RULE_MERGE_CONDITION_VIOLATION");
      job.refuses(() -> merge(job, table, id, KEYS).whenMatched().updateAll().execute(), UPDATES);
      job.refuses(
          () -> merge(job, table, id, KEYS).whenNotMatchedBySource().delete().execute(), DELETES);
    }
    job.refuses("DELETE FROM delta.`$DIR/warehouse/t`", DELETES);
    byPath.updateExpr("id = " + id, Map.of("addr.city", "'Rome'"));
    merge(job, byName, id, KEYS).whenMatched().updateExpr(Map.of("note", "s.note")).execute();

    assertThat(RowRulesTable.read(job, "note, addr.city", id)).containsExactly("new,Rome");
  }

  @Test
  void excusesGeneratedColumnsAndLengthChecksWithDeletionVectorsOn() {
    Job job = TableFormat.DELTA.given();
    DeltaTable.create(job.admin)
        .tableName("t")
        .addColumn("id", "INT")
        .addColumn("code", "VARCHAR(2)")
        .addColumn("n", "INT")
        .addColumn(
            DeltaTable.columnBuilder(job.admin, "twice")
                .dataType("INT")
                .generatedAlwaysAs("n * 2")
                .build())
        .property("delta.enableDeletionVectors", "true")
        .execute();
    TableFormat.DELTA.under(
        job,
        """
        outputs: [{name: t, location: $HERE.t, schema: {fields: [{name: twice, type: int, required: true, nullable: true}]}}]
        rules: [{type: allowed_update_columns, columns: [n]}]
        """);

    job.sql("INSERT INTO t (id, code, n) VALUES (1, 'ab', 1), (2, 'cd', 1)");
    job.refuses("UPDATE t SET code = 'x'", UPDATES);
    job.sql(
        "UPDATE t SET n = 2 WHERE id = 1",
        "MERGE INTO t USING (SELECT 2 AS id) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET n = 3");

    assertThat(job.rows("t")).containsExactly("1,ab,2,4", "2,cd,3,6");
  }

  @Test
  void seesThroughThePaddingOfACharColumn() {
    Job job = TableFormat.DELTA.given("CREATE TABLE t (id int, code char(2), n int) $USING");
    TableFormat.DELTA.under(
        job,
        """
        outputs: [{name: t, location: $HERE.t}]
        rules: [{type: allowed_update_columns, columns: [n]}]
        """);

    job.refuses("UPDATE t SET code = 'x'", UPDATES);
    job.sql("INSERT INTO t VALUES (1, 'ab', 1)", "UPDATE t SET n = 2 WHERE code = 'ab'");

    assertThat(job.rows("t")).containsExactly("1,ab,2");
  }

  @Test
  void judgesAMergeByTheSchemaThatItLeaves() {
    Job job = TableFormat.DELTA.given("CREATE TABLE t $USING AS SELECT 1 AS id, 'old' AS note");
    TableFormat.DELTA.under(
        job,
        """
        outputs:
          - name: t
            location: $HERE.t
            schema: {fields: [{name: id, type: int}, {name: note, type: string}, {name: n, type: int}]}
        rules: [{type: allowed_update_columns, columns: [note]}]
        """,
        "rejectUndeclaredFields=true");
    job.spark.conf().set("spark.databricks.delta.schema.autoMerge.enabled", true);
    String merge =
        "MERGE INTO t USING (SELECT id, 'new' AS note, %s FROM VALUES (1), (2) v(id)) s"
            + " ON t.id = s.id WHEN MATCHED THEN UPDATE SET %s WHEN NOT MATCHED THEN INSERT *";

    job.refuses(merge.formatted("5 AS other", "note = s.note"), "UNDECLARED_OUTPUT_COLUMN");
    job.refuses(merge.formatted("'5' AS n", "note = s.note"), "OUTPUT_FIELD_TYPE_MISMATCH");
    job.refuses(merge.formatted("5 AS n", "*"), UPDATES);
    job.sql(merge.formatted("5 AS n", "note = s.note"));

    assertThat(job.rows("t")).containsExactly("1,new,null", "2,new,5");
  }

  private static DeltaMergeBuilder merge(Job job, DeltaTable table, int id, String condition) {
    return table.as("t").merge(job.sql(RowRulesTable.source(id)).as("s"), condition);
  }
}
