package com.invaract.sparkadapter.enforce;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.invaract.sparkadapter.testing.Job;
import com.invaract.sparkadapter.testing.OrdersContract;
import com.invaract.sparkadapter.testing.ReplayCheck;
import com.invaract.sparkadapter.testing.TableKind;
import com.invaract.sparkadapter.testing.VendorCommand;
import com.invaract.verification.ContractViolationException;
import com.invaract.verification.bridge.Core;
import org.apache.spark.sql.execution.CommandExecutionMode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What lets a statement past the contract, and where each exemption ends. */
@ExtendWith(ReplayCheck.class)
class ExemptionsTest {
  private static final String ASTRAY = "OUTPUT_LOCATION_MISMATCH";
  private static final String MODE = "OUTPUT_SAVE_MODE_MISMATCH";
  private static final String UNVERIFIABLE = "UNVERIFIABLE_WRITE";

  private final Job job = TableKind.FILES.filled();
  private final StringBuilder answers = new StringBuilder();

  ExemptionsTest() {
    job.core =
        request -> {
          byte[] answer = Core.bundled().dispatch(request);
          answers.append(new String(answer, UTF_8));
          return answer;
        };
  }

  @Test
  void scratchTakesAnyWriteAndEndsAtItsOwnFolder() {
    OrdersContract.govern(job, "$DB.t", "", "scratch=$DIR/tmp");

    overwriteFolder("tmp/a/b");

    assertThat(job.rows("csv.`$DIR/tmp/a/b`")).containsExactly("7");
    job.refuses(() -> overwriteFolder("tmp_old"), ASTRAY);
    job.refuses(() -> overwriteFolder("tmp/../other"), ASTRAY);
  }

  @Test
  void scratchCanBeADatabase() {
    job.given("CREATE DATABASE $DB_tmp LOCATION '$DIR/tmp'");
    OrdersContract.govern(job, "$DB.t", "", "scratch=$DB_tmp");

    job.sql(
        "CREATE TABLE $DB_tmp.a USING parquet AS " + OrdersContract.BAD,
        "TRUNCATE TABLE $DB_tmp.a",
        "DROP DATABASE $DB_tmp CASCADE");

    assertThat(job.admin.catalog().databaseExists(job.expand("$DB_tmp"))).isFalse();
  }

  @ParameterizedTest
  @ValueSource(strings = {"scratch=$DIR", "undeclaredOutputs=allow", "undeclaredOutputs=warn"})
  void aDeclaredDatasetOutranksEveryExemption(String setting) {
    OrdersContract.govern(job, "$DB.t", "saveMode: append", setting);

    job.refuses("INSERT INTO t " + OrdersContract.BAD, OrdersContract.NULLS);
    job.refuses("DROP TABLE t", MODE);
    job.refuses(() -> overwriteFolder("source"), ASTRAY);
    job.refuses(() -> overwriteFolder("warehouse"), ASTRAY);
    job.refuses(() -> overwriteFolder("warehouse/t/extra"), ASTRAY);
  }

  @Test
  void aScratchTableOverAnOutputsFolderIsThatOutput() {
    OrdersContract.govern(job, "$DB.t", "saveMode: append", "scratch=$DB.alias");
    job.sql(
        "CREATE TABLE alias (code STRING, id BIGINT) USING parquet LOCATION '$DIR/warehouse/t'");

    job.refuses("INSERT OVERWRITE alias " + OrdersContract.GOOD, MODE);
    job.sql("DROP TABLE alias");

    assertThat(job.rows("t")).containsExactly("old,1");
  }

  @Test
  void aCreateThatSparkRejectsDoesNotMakeItsFolderCountAsEmpty() {
    job.file("warehouse/out/rows.csv", "1");
    job.under("outputs: [{name: out, location: $DIR/warehouse/out, saveMode: append}]");

    assertThatThrownBy(() -> job.sql("CREATE TABLE out (n INT) USING csv"))
        .hasMessageContaining("LOCATION_ALREADY_EXISTS");

    job.refuses(() -> overwriteFolder("warehouse/out"), MODE);
  }

  @ParameterizedTest
  @CsvSource({"warn, warnings", "allow, notes"})
  void undeclaredOutputsLetsWritesAndRemovalsThroughAndSaysSo(String value, String log) {
    OrdersContract.govern(job, "$DIR/out", "", "undeclaredOutputs=" + value);

    job.sql("TRUNCATE TABLE t", "INSERT INTO t " + OrdersContract.BAD);

    assertThat(job.rows("t")).containsExactly("bad,2");
    assertThat(answers)
        .contains("\"" + log + "\":[\"Invaract (test@1.0): a change to")
        .contains("\"" + log + "\":[\"Invaract (test@1.0): the write to");
  }

  @ParameterizedTest
  @ValueSource(strings = {"undeclaredOutputs=allow", "scratch=$DIR", "allowCommands=Other"})
  void anUnknownCommandIsRefused(String setting) {
    OrdersContract.govern(job, "$DIR/out", "", setting);

    assertThat(job.refuses(this::purge, UNVERIFIABLE))
        .hasMessageContaining("add " + VendorCommand.NAME + " to the `allowCommands` setting");
  }

  @ParameterizedTest
  @ValueSource(strings = {VendorCommand.NAME, "Purge"})
  void allowCommandsVouchesForItAndReportsEachUse(String name) throws Exception {
    OrdersContract.govern(job, "$DIR/out", "", "allowCommands=Other, " + name);

    purge();
    purge();

    assertThat(job.rows("t")).isEmpty();
    assertThat(answers.toString().split("`allowCommands` allows it", -1)).hasSize(3);
  }

  @Test
  void allowCommandsCannotNameAWrite() {
    assertThatThrownBy(() -> OrdersContract.govern(job, "$DB.t", "", "allowCommands=AppendData"))
        .isInstanceOf(ContractViolationException.class)
        .hasMessageContaining("AppendData, which is a write that Invaract checks");
  }

  private void overwriteFolder(String name) {
    job.sql("SELECT 7 AS n").write().mode("overwrite").csv(job.path(name));
  }

  private void purge() throws ReflectiveOperationException {
    job.spark
        .sessionState()
        .executePlan(VendorCommand.purging("t"), CommandExecutionMode.ALL())
        .assertCommandExecuted();
  }
}
