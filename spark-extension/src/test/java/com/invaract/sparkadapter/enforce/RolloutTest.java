package com.invaract.sparkadapter.enforce;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.invaract.sparkadapter.testing.Job;
import com.invaract.sparkadapter.testing.ReplayCheck;
import com.invaract.verification.bridge.Core;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Warn mode, waivers and folders of contracts. */
@ExtendWith(ReplayCheck.class)
class RolloutTest {
  private static final String APPEND_ONLY =
      "outputs: [{name: t, location: $DB.t, saveMode: append}]";

  private final Job job = new Job().given("CREATE TABLE t USING parquet AS SELECT 7L AS id");

  @Test
  void warnModeReportsWhatEnforcingRefusesAndLetsItHappen() {
    job.under(APPEND_ONLY).refuses(this::overwrite, "OUTPUT_SAVE_MODE_MISMATCH");

    List<String> answers = new ArrayList<>();
    job.core =
        request -> {
          byte[] answer = Core.bundled().dispatch(request);
          answers.add(new String(answer, UTF_8));
          return answer;
        };
    job.under(APPEND_ONLY, "mode=Warn");
    overwrite();

    assertThat(job.rows("t")).containsExactly("0");
    assertThat(answers).filteredOn(it -> it.contains("[OUTPUT_SAVE_MODE_MISMATCH]")).hasSize(1);
    job.sql("ALTER TABLE t RENAME TO u");
    assertThat(job.rows("u")).containsExactly("0");
  }

  @ParameterizedTest
  @ValueSource(strings = {"contract", "setting", "open", "check"})
  void warnModeOutlivesAnyFaultOfTheGate(String fault) {
    job.core =
        request -> {
          if (new String(request, UTF_8).startsWith("{\"" + fault)) {
            throw new UnsatisfiedLinkError("no library");
          }
          return Core.bundled().dispatch(request);
        };
    job.under(
        fault.equals("contract") ? "outputs: [" : APPEND_ONLY,
        "mode=warn",
        fault.equals("setting") ? "scrach=/tmp" : "scratch=");

    overwrite();

    assertThat(job.rows("t")).containsExactly("0");
  }

  @Test
  void whenOffTheCoreIsNeverCalled() {
    job.core =
        request -> {
          throw new AssertionError("the core was called");
        };
    job.under(APPEND_ONLY, "mode=off");

    overwrite();

    assertThat(job.rows("t")).containsExactly("0");
  }

  @Test
  void thePrintedWaiverLiftsARefusalUntilItExpires() {
    String message =
        job.under(APPEND_ONLY).refuses(this::overwrite, "OUTPUT_SAVE_MODE_MISMATCH").getMessage();
    String waiver =
        message.substring(message.indexOf("\nwaivers:\n"), message.indexOf("\n\nPlan:"));

    job.file("waivers.yaml", waiver.replaceFirst("expires: [-0-9]+", "expires: 2001-02-03"));
    job.under(APPEND_ONLY, "waivers=$DIR/waivers.yaml");
    assertThat(job.refuses(this::overwrite, "OUTPUT_SAVE_MODE_MISMATCH"))
        .hasMessageContaining("its waiver expired on 2001-02-03");

    job.file("waivers.yaml", waiver);
    job.under(APPEND_ONLY, "waivers=$DIR/waivers.yaml");
    overwrite();
    assertThat(job.rows("t")).containsExactly("0");
  }

  @ParameterizedTest
  @ValueSource(strings = {"$DIR/contracts", "file://$DIR/contracts/"})
  void eachContractOfAFolderJudgesItsOwnOutputs(String folder) {
    job.file("contracts/t.yaml", "id: t\nversion: 1.0\n" + APPEND_ONLY);
    job.file("contracts/team/u.yml", "id: u\nversion: 1.0\noutputs: [{name: u, location: $DB.u}]");
    job.file("contracts/broken.yaml", "id: v");
    job.under(APPEND_ONLY, "contract=" + folder, "scratch=$DIR/warehouse");

    job.sql("INSERT INTO t VALUES (8)", "CREATE TABLE u USING parquet AS SELECT * FROM t");

    assertThat(job.rows("u")).containsExactly("7", "8");
    assertThat(job.refuses(this::overwrite, "OUTPUT_SAVE_MODE_MISMATCH"))
        .hasMessageContaining("t@1.0");
    job.refuses(
        () -> job.spark.range(1).write().mode("overwrite").parquet(job.path("warehouse/t")),
        "OUTPUT_SAVE_MODE_MISMATCH");
    job.refuses("CREATE TABLE v USING parquet AS SELECT 1 AS id", "INVALID_CONTRACT");
  }

  private void overwrite() {
    job.spark.range(1).write().mode("overwrite").saveAsTable("t");
  }
}
