package com.invaract.sparkadapter.enforce;

import static org.assertj.core.api.Assertions.assertThat;

import com.invaract.sparkadapter.testing.Job;
import com.invaract.sparkadapter.testing.MemoryCatalog;
import java.nio.file.Path;
import java.util.Map;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A table whose folder cannot be found out could lie anywhere. One that has none lies nowhere. */
class UnreadableTableTest {
  private static final String UNVERIFIABLE = "UNVERIFIABLE_WRITE";
  private static final String SAVE_MODE = "OUTPUT_SAVE_MODE_MISMATCH";
  private static final String OUT = "{name: out, location: $DIR/out, derivedFrom: []}";
  private static final String BY_NAME =
      "outputs: [{name: t, location: mem.s.t, saveMode: append}, " + OUT + "]";

  private final Job job =
      new Job()
          .given(
              "CREATE TABLE mem.s.t (id BIGINT) TBLPROPERTIES ('folder' = '$DIR/lake/t')",
              "INSERT INTO mem.s.t VALUES (1)");

  private void breaks(String part) {
    job.given("ALTER TABLE mem.s.t SET TBLPROPERTIES ('broken' = '" + part + "')");
  }

  private void write(String mode, String folder) {
    job.sql("SELECT 2L id").write().mode(mode).json(job.path(folder));
  }

  @ParameterizedTest
  @CsvSource({
    "properties, scratch=$DIR/lake",
    "properties, undeclaredOutputs=allow",
    "load, scratch=$DIR/lake",
    "load, undeclaredOutputs=allow"
  })
  void aWriteThatCouldReachItsFolderIsRefused(String part, String setting) {
    job.file("lake/t/old.json", "{\"id\": 1}");
    job.under(BY_NAME, setting);
    job.refuses(() -> write("overwrite", "lake/t"), SAVE_MODE);
    write("overwrite", "lake/other");

    breaks(part);

    assertThat(job.refuses(() -> write("overwrite", "lake/t"), UNVERIFIABLE))
        .hasMessageContaining("the table t in mem");
    job.refuses(() -> write("overwrite", "lake"), UNVERIFIABLE);
    assertThat(Path.of(job.path("lake/t/old.json"))).exists();
  }

  @ParameterizedTest
  @ValueSource(strings = {"properties", "load"})
  void anAppendToAnotherOutputDoesNotNeedIt(String part) {
    breaks(part);
    job.under(BY_NAME);

    write("append", "out");

    assertThat(job.rows("json.`$DIR/out`")).containsExactly("2");
  }

  @ParameterizedTest
  @ValueSource(strings = {"INSERT OVERWRITE mem.s.t VALUES (2)", "DROP TABLE mem.s.t"})
  void itsNameOnScratchDoesNotHideThatItsFolderIsAnOutput(String statement) {
    job.under("outputs: [{name: t, location: $DIR/lake/t, saveMode: append}]", "scratch=mem.s");
    job.refuses(statement, SAVE_MODE);

    breaks("properties");

    job.refuses(statement, UNVERIFIABLE);
    assertThat(job.rows("mem.s.t")).containsExactly("1");
  }

  @Test
  void aReadOfItCouldBeOfAnInput() {
    job.under(
        "inputs: [{name: t, location: $DIR/lake/t, schema: {fields: [{name: id, type: string}]}}]\n"
            + ("outputs: [" + OUT + "]"));
    Runnable copy = () -> job.sql("SELECT * FROM mem.s.t").write().json(job.path("out"));
    job.refuses(copy::run, "INPUT_FIELD_TYPE_MISMATCH");

    breaks("properties");

    job.refuses(copy::run, UNVERIFIABLE);
  }

  @Test
  void aTableThatIsMissingOrHasNoFolderIsInNobodysWay() {
    job.given("CREATE TABLE mem.s.bare (id BIGINT)")
        .under(
            "outputs: [{name: a, location: mem.s.bare}, {name: b, location: mem.s.missing},"
                + " {name: c, location: nowhere.t}]",
            "scratch=$DIR/tmp");

    write("overwrite", "tmp");

    assertThat(job.rows("json.`$DIR/tmp`")).containsExactly("2");
  }

  @Test
  void aSessionCatalogMayKeepTablesThatTheMetastoreLacks() {
    String journal = job.path("session.log");
    MemoryCatalog own = new MemoryCatalog();
    own.initialize("spark_catalog", new CaseInsensitiveStringMap(Map.of("journal", journal)));
    own.createTable(
        Identifier.of(new String[] {job.database}, "kept"),
        StructType.fromDDL("id BIGINT"),
        new Transform[0],
        Map.of("folder", job.path("lake/kept")));
    // Spark reads the name of the session catalog from the active session, and keeps the first.
    SparkSession.setActiveSession(job.admin);
    job.under("outputs: [{name: t, location: $DB.kept, saveMode: append}]", "scratch=$DIR/lake");
    job.spark.conf().set("spark.sql.catalog.spark_catalog", MemoryCatalog.class.getName());
    job.spark.conf().set("spark.sql.catalog.spark_catalog.journal", journal);

    write("append", "lake/kept");
    job.refuses(() -> write("overwrite", "lake/kept"), SAVE_MODE);

    assertThat(job.rows("json.`$DIR/lake/kept`")).containsExactly("2");
  }
}
