package com.invaract.sparkadapter.testing;

import static com.invaract.sparkadapter.testing.RebuiltOutput.BAD;
import static com.invaract.sparkadapter.testing.RebuiltOutput.GOOD;
import static com.invaract.sparkadapter.testing.RebuiltOutput.OLD;
import static org.assertj.core.api.Assertions.assertThat;

import com.invaract.sparkadapter.testing.RebuiltOutput.Kind;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;

/** Each way to remove an output's rows, and the story that every one has to get through. */
public enum RemovalCases {
  DROP("DROP TABLE $T", "CREATE TABLE $T $USING AS "),
  PURGE("DROP TABLE $T PURGE", "CREATE TABLE $T $USING AS "),
  DROP_AND_CREATE(
      "DROP TABLE $T;CREATE TABLE $T (code STRING, id BIGINT) $USING", "INSERT INTO $T "),
  TRUNCATE("TRUNCATE TABLE $T", "INSERT INTO $T "),
  DROP_PARTITIONS("ALTER TABLE $T DROP PARTITION (ID = 1), PARTITION (id = 2)", "INSERT INTO $T "),
  TRUNCATE_PARTITIONS(
      "TRUNCATE TABLE $T PARTITION (id = 1);TRUNCATE TABLE $T PARTITION (id = 2)",
      "INSERT INTO $T "),
  DELETE("DELETE FROM $T", "INSERT INTO $T "),
  DELETE_WHERE_TRUE("DELETE FROM $T WHERE 1 = 1", "INSERT INTO $T "),
  REPLACE("REPLACE TABLE $T (code STRING, id BIGINT) $USING", "INSERT INTO $T "),
  RENAME_AND_DROP(
      "ALTER TABLE $T RENAME TO $DB.t_old;DROP TABLE $T_old", "CREATE TABLE $T $USING AS "),
  DROP_DATABASE(
      "USE default;DROP DATABASE $DB CASCADE;CREATE DATABASE $DB LOCATION '$DIR/warehouse'",
      "CREATE TABLE $T $USING AS ");

  private final String statements;
  private final String refill;

  RemovalCases(String statements, String refill) {
    this.statements = statements;
    this.refill = refill;
  }

  public static Stream<DynamicTest> on(Kind kind, RemovalCases... removals) {
    return Stream.of(removals)
        .map(it -> DynamicTest.dynamicTest(kind + ": " + it, () -> it.survives(kind)));
  }

  private void survives(Kind kind) throws Exception {
    RebuiltOutput table = kind.filled().under("saveMode: overwrite");
    String[] removal = statements.split(";", -1);
    List<String> before = table.state();
    List<String> history = table.history();
    List<Path> files = table.paths().stream().filter(RemovalCases::isData).toList();

    table.run(removal);
    assertThat(table.exists() ? table.ownRows() : List.of()).as("what the job sees").isEmpty();
    assertThat(table.refuses(refill + BAD)).contains("Put back: ").doesNotContain("Not put back");
    assertThat(table.ownRows()).isEqualTo(OLD);
    assertThat(table.state()).isEqualTo(before);
    assertThat(table.history()).containsAll(history);
    assertThat(table.held()).isEmpty();

    // The end of an application that has had a refusal puts back what was never refilled.
    table.under("saveMode: overwrite").run(removal);
    table.refuses("CREATE TABLE $T2 USING parquet AS " + BAD);
    assertThat(table.exists() ? table.ownRows() : List.of()).as("before the end").isEmpty();
    table.job.end();
    assertThat(table.state()).isEqualTo(before);
    assertThat(table.history()).containsAll(history);
    assertThat(table.held()).isEmpty();

    table.under("saveMode: overwrite").run(removal).run(refill + GOOD);
    table.job.end();
    assertThat(table.held()).isEmpty();
    assertThat(table.rows()).containsExactly("new,3");
    if (kind.history() == null || this == PURGE) {
      assertThat(files).isNotEmpty().noneMatch(file -> file.toFile().exists());
    }
  }

  private static boolean isData(Path file) {
    String name = file.getFileName().toString();
    return name.startsWith("part-") || (name.endsWith(".parquet") && !name.startsWith("."));
  }
}
