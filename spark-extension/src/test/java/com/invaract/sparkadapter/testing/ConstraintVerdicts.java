package com.invaract.sparkadapter.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.invaract.verification.ContractViolationException;
import com.invaract.verification.bridge.Core;
import com.invaract.verification.bridge.Message;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.execution.CommandExecutionMode;

/** A job under {@code staticDataQuality}, and the verdicts on the constraints of its last write. */
public final class ConstraintVerdicts {
  public static final String REFUSAL = "DATA_QUALITY_VIOLATION";

  /** With a report, each verdict comes with its event. */
  public static final List<String> SETTINGS =
      List.of("staticDataQuality=true", "report=$DIR-report");

  private final Job job;
  private volatile Message event;

  public ConstraintVerdicts(Job job) {
    this.job = job;
    job.core =
        request -> {
          byte[] answer = Core.bundled().dispatch(request);
          // A report's page is no JSON.
          if (answer[0] != '{') {
            return answer;
          }
          Message parsed = Message.parse(new String(answer, UTF_8));
          for (String kind : List.of("pass", "refuse")) {
            if (parsed.has(kind) && parsed.object(kind).has("events")) {
              parsed.object(kind).texts("events").stream()
                  .map(Message::parse)
                  .filter(it -> it.has("dataQuality") && !it.objects("dataQuality").isEmpty())
                  .forEach(it -> event = it);
            }
          }
          return answer;
        };
  }

  public ConstraintVerdicts under(String contract, String... settings) {
    Stream<String> own = SETTINGS.stream();
    job.under(contract, Stream.concat(own, Stream.of(settings)).toArray(String[]::new));
    return this;
  }

  /** Has a statement checked, and does not run it. */
  public List<String> of(String statement) throws ParseException {
    event = null;
    SparkSession.setActiveSession(job.spark);
    var state = job.spark.sessionState();
    var plan = state.sqlParser().parsePlan(job.expand(statement));
    try {
      state.executePlan(plan, CommandExecutionMode.SKIP()).assertAnalyzed();
    } catch (ContractViolationException refusal) {
      assertThat(refusal.getViolations())
          .allSatisfy(it -> assertThat(it.getType()).as(it.getMessage()).isEqualTo(REFUSAL));
    }
    return last();
  }

  /** Returns a verdict for each constraint, in the contract's order. */
  public List<String> last() {
    return event.objects("dataQuality").stream().map(it -> it.text("verdict")).toList();
  }

  public List<String> unchecked() {
    return event.texts("unchecked");
  }
}
