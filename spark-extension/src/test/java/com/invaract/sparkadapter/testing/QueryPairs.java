package com.invaract.sparkadapter.testing;

import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;

/** Queries that a rule refuses, each with a twin that differs only in what the rule is about. */
public final class QueryPairs {
  private static final Pattern CHOICE = Pattern.compile("<([^<>|]*)\\|([^<>|]*)>");

  private QueryPairs() {}

  /**
   * Returns a test for each line. Its query overwrites {@code $DIR/out/a}, and must be refused with
   * the first part of each choice {@code <a|b>} and pass with the second.
   */
  public static Stream<DynamicTest> of(Job job, String lines, String violation) {
    return of(job, "", lines, violation);
  }

  /** The same, with {@code start} before each query. */
  public static Stream<DynamicTest> of(Job job, String start, String lines, String violation) {
    return lines
        .lines()
        .map(line -> DynamicTest.dynamicTest(line, () -> run(job, start + line, violation)));
  }

  private static void run(Job job, String line, String violation) {
    job.refuses(TaggedTables.write("out/a", CHOICE.matcher(line).replaceAll("$1")), violation);
    ReportedLineage.plan(job, TaggedTables.write("out/a", CHOICE.matcher(line).replaceAll("$2")));
  }
}
