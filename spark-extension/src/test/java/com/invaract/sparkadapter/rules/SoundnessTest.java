package com.invaract.sparkadapter.rules;

import static org.assertj.core.api.Assertions.assertThat;

import com.invaract.sparkadapter.testing.ConstraintVerdicts;
import com.invaract.sparkadapter.testing.DerivedConstraints;
import com.invaract.sparkadapter.testing.DerivedConstraints.Probe;
import com.invaract.sparkadapter.testing.EdgeValues;
import com.invaract.sparkadapter.testing.Job;
import com.invaract.sparkadapter.testing.RandomQueries;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.KnownNullable;
import org.apache.spark.sql.catalyst.expressions.TryEval;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.junit.jupiter.api.Test;

/**
 * Runs random queries on edge values, derives tight constraints from the rows, and has each query
 * checked against them. No row may contradict a verdict.
 */
class SoundnessTest {
  /** How many expressions to try, counting only those that gave a value in some row. */
  private static final int EXPRESSIONS = Integer.getInteger("soundness.expressions", 500);

  private static final long SEED = Long.getLong("soundness.seed", 1);
  private static final int PER_QUERY = Integer.getInteger("soundness.perQuery", 60);
  private static final List<String> ZONES =
      List.of("UTC", "America/Los_Angeles", "Pacific/Kiritimati");

  private final Job job = new Job();
  private final ConstraintVerdicts verdicts = new ConstraintVerdicts(job);
  private final Map<String, Integer> counts = new TreeMap<>();
  private final List<String> contradictions = new ArrayList<>();
  private final List<String> failures = new ArrayList<>();

  @Test
  void noRowContradictsAVerdict() throws ParseException {
    EdgeValues.create(job);
    job.admin
        .sessionState()
        .functionRegistry()
        .createOrReplaceTempFunction("attempt", arguments -> attempt(arguments.head()), "built-in");
    // The first two keep a failing part inside its attempt, and Parquet's filters lose NaN.
    job.given(
        "SET spark.sql.alwaysInlineCommonExpr=true",
        "SET spark.sql.subexpressionElimination.enabled=false",
        "SET spark.sql.parquet.filterPushdown=false",
        "SET spark.sql.adaptive.enabled=false",
        "SET spark.sql.datetime.java8API.enabled=true");

    for (int round = 0; counts.getOrDefault("expressions", 0) < EXPRESSIONS; round++) {
      tryQuery(round);
      System.out.println("After round " + round + ": " + counts);
      assertThat(failures).as("queries that did not run").hasSizeLessThan(5 + round / 4);
    }

    System.out.println("Soundness, seed " + SEED + ": " + counts + "; not run: " + failures);
    assertThat(contradictions.stream().limit(50))
        .as("%d contradictions", contradictions.size())
        .isEmpty();
    assertThat(counts).containsKeys("in ANSI mode", "in legacy mode");
    assertThat(counts.get("Guaranteed")).isGreaterThan(EXPRESSIONS);
    assertThat(counts.get("Violated")).isGreaterThan(EXPRESSIONS);
  }

  private void tryQuery(int round) throws ParseException {
    String query = new RandomQueries((SEED << 32) + round * 7919L).query(PER_QUERY);
    configure(job.admin, round);
    DerivedConstraints probes = run(query);
    if (probes == null || probes.all().isEmpty()) {
      return;
    }
    verdicts.under(
        "inputs: [%s]\noutputs: [{name: out, location: $DIR/out, schema: {fields: %s}}]"
            .formatted(EdgeValues.input(), probes.fields()));
    configure(job.spark, round);
    String judged = query.replace("attempt(", "(");
    List<String> given =
        verdicts.of("INSERT OVERWRITE DIRECTORY '$DIR/out' USING parquet " + judged);

    assertThat(given).hasSameSizeAs(probes.all());
    List<String> lines = judged.lines().toList();
    Set<Integer> tried = new HashSet<>();
    Set<Integer> contradicted = new HashSet<>();
    for (int i = 0; i < given.size(); i++) {
      Probe probe = probes.all().get(i);
      String verdict = given.get(i);
      String value = lines.get(probe.column());
      counts.merge(verdict, 1, Integer::sum);
      if (value.contains("(") && tried.add(probe.column())) {
        counts.merge("expressions", 1, Integer::sum);
        counts.merge(isAnsi(round) ? "in ANSI mode" : "in legacy mode", 1, Integer::sum);
      }
      boolean wrong =
          verdict.equals("Guaranteed") ? probe.broken() : verdict.equals("Violated") && probe.met();
      if (wrong && contradicted.add(probe.column())) {
        contradictions.add(
            "round %d: %s is %s for %s %s%n"
                .formatted(round, probe.constraint(), verdict, value, lines.get(lines.size() - 1)));
      }
    }
    counts.merge("queries", 1, Integer::sum);
  }

  /** Returns null if the query fails all the same. */
  private DerivedConstraints run(String query) {
    Dataset<Row> result;
    List<Row> rows;
    try {
      result = job.admin.sql(query);
      rows = result.collectAsList();
    } catch (Exception e) {
      failures.add(String.valueOf(e.getMessage()).lines().findFirst().orElse(""));
      return null;
    }
    return new DerivedConstraints(result.schema(), rows, result.schema().size() - PER_QUERY);
  }

  /** Null where the value fails. The tag stops the optimiser from moving it into a CASE. */
  private static Expression attempt(Expression value) {
    return new TryEval(new KnownNullable(value));
  }

  private static boolean isAnsi(int round) {
    return round % 2 == 0;
  }

  /** Compiling a query takes much longer than interpreting it, so only one in five is compiled. */
  private static void configure(SparkSession session, int round) {
    SparkSession.setActiveSession(session);
    session.conf().set("spark.sql.ansi.enabled", isAnsi(round));
    session.conf().set("spark.sql.session.timeZone", ZONES.get(round % ZONES.size()));
    session.conf().set("spark.sql.codegen.factoryMode", round % 5 == 4 ? "FALLBACK" : "NO_CODEGEN");
  }
}
