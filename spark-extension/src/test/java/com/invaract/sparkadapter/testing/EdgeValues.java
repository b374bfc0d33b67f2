package com.invaract.sparkadapter.testing;

import static java.util.stream.Collectors.joining;

import java.util.List;

/**
 * The table {@code edges}, whose rows mix the awkward values of each type and keep its promises.
 */
public final class EdgeValues {
  /** {@code kind} is as in {@link RandomQueries}, and {@code promise} is the rest of its field. */
  record Column(String name, char kind, String type, String promise, String values) {}

  private static final String REALS =
      "NULL; 0; '-0.0'; 0.1; -0.5; 1; 2.5; 99.995; 'NaN'; 'Infinity'; '-Infinity'; ";

  static final List<Column> COLUMNS =
      List.of(
          new Column("w1", 'W', "tinyint", "", "NULL; -128; -1; 0; 1; 100; 127"),
          new Column(
              "w2", 'W', "int", "", "NULL; -2147483648; -100; -1; 0; 1; 2; 7; 100; 2147483647"),
          new Column(
              "w3",
              'W',
              "bigint",
              "",
              "NULL; -9223372036854775808; -1; 0; 1; 9007199254740993; 9223372036854775807"),
          new Column(
              "w4", 'W', "int", range("gte: 0"), "NULL; 0; 1; 100; 128; 16777217; 2147483647"),
          new Column(
              "w5",
              'W',
              "int",
              "required: true, " + range("gt: -8, lte: 100"),
              "-7; -1; 0; 1; 2; 7; 99; 100"),
          new Column(
              "w6",
              'W',
              "bigint",
              "constraints: [{type: oneOf, values: [-3, 2, 200]}]",
              "NULL; -3; 2; 200"),
          new Column(
              "n1",
              'N',
              "double",
              "",
              REALS + "4.9E-324; 1.7976931348623157E308; -1E300; 9.223372036854775808E18"),
          new Column("n2", 'N', "float", "", REALS + "3.4028235E38; 16777216"),
          new Column(
              "n3",
              'N',
              "double",
              "required: true, " + range("gte: 0"),
              "0; '-0.0'; 0.1; 1E308; 'Infinity'; 'NaN'"),
          new Column(
              "n4", 'N', "double", range("gte: 0.1, lte: 0.7"), "NULL; 0.1; 0.1; 0.25; 0.7; 0.7"),
          new Column(
              "n5",
              'N',
              "float",
              range("gt: -1.05, lt: 200.5"),
              "-1.0499998; 0; 0.1; 127.5; 200.49998"),
          new Column(
              "n6",
              'N',
              "decimal(5,3)",
              "",
              "NULL; -99.999; -0.005; 0; 0.004; 0.05; 0.5; 1; 99.95; 99.999"),
          new Column(
              "n7",
              'N',
              "decimal(38,10)",
              "",
              "NULL; 0; 0.0000000001; -2.5; 9999999999999999999999999999.9999999999"),
          new Column(
              "n8",
              'N',
              "decimal(12,2)",
              "required: true, " + range("gt: 0, lt: 100"),
              "0.01; 0.05; 2.5; 99.99"),
          new Column("n9", 'N', "double", "constraints: [{type: equals, value: 0.1}]", "0.1"),
          new Column(
              "t1",
              'T',
              "string",
              "",
              "NULL; ''; ' '; 'a'; ' b '; 'ß'; 'İ'; '😀x'; '12'; 'NaN'; 'a long text'"),
          new Column(
              "t2",
              'T',
              "string",
              "constraints: [{type: oneOf, values: [NEW, a, '12', '-7']}]",
              "NULL; 'NEW'; 'a'; '12'; '-7'"),
          new Column(
              "t3",
              'T',
              "string",
              "required: true, constraints: [{type: length, min: 2, max: 3}]",
              "'ßß'; 'ΐΐΐ'; '   '; 'NEW'; '😀x'"),
          new Column(
              "t4",
              'T',
              "char(4)",
              "constraints: [{type: oneOf, values: [a, NEW]}]",
              "NULL; 'a'; 'NEW'"),
          new Column(
              "t5",
              'T',
              "string",
              "constraints: [{type: oneOf, values: ['2024-01-31']}]",
              "'2024-01-31'"),
          new Column("b1", 'B', "boolean", "", "NULL; true; false"),
          new Column("b2", 'B', "boolean", "required: true", "true; false"),
          new Column(
              "d1",
              'D',
              "date",
              "",
              "NULL; '0001-01-01'; '1969-12-31'; '2024-01-31'; '9999-12-31'; '+5881580-07-11'"),
          new Column(
              "d2",
              'D',
              "date",
              "required: true, " + range("gte: 2023-12-31, lte: 2024-02-01"),
              "'2023-12-31'; '2024-01-31'; '2024-02-01'"),
          new Column(
              "d3",
              'D',
              "date",
              "constraints: [{type: fieldRange, gte: d2}]",
              "NULL; d2; d2 + 1; '9999-12-31'"),
          new Column(
              "s1",
              'S',
              "timestamp",
              "",
              "NULL; '1969-12-31 23:59:59.999999Z'; '2024-01-31 00:00:00Z'; '2024-11-03"
                  + " 08:30:00Z'"),
          new Column(
              "s2",
              'S',
              "timestamp",
              range("gte: 2024-01-31, lt: 2024-02-01"),
              "'2024-01-31 00:00:00Z'; '2024-01-31 23:59:59.999999Z'"));

  private EdgeValues() {}

  public static void create(Job job) {
    job.given(
        "SET spark.sql.parquet.outputTimestampType=TIMESTAMP_MICROS",
        "SET spark.sql.parquet.datetimeRebaseModeInWrite=CORRECTED",
        "CREATE TABLE edges (k int, %s) USING parquet"
            .formatted(COLUMNS.stream().map(it -> it.name + " " + it.type).collect(joining(", "))),
        "INSERT INTO edges SELECT id, %s FROM range(250)"
            .formatted(COLUMNS.stream().map(EdgeValues::anyOf).collect(joining(", "))));
  }

  /** Returns the table as an input of a contract. */
  public static String input() {
    return COLUMNS.stream()
        .map(it -> "{name: %s, type: '%s', %s}".formatted(it.name, it.type, it.promise))
        .collect(joining(", ", "{name: edges, location: $DB.edges, schema: {fields: [", "]}}"));
  }

  private static String anyOf(Column column) {
    List<String> values = RandomQueries.split(column.values);
    String type = column.kind == 'T' ? "string" : column.type;
    return "array(%s)[pmod(hash(id, '%s'), %d)] AS %2$s"
        .formatted(
            values.stream().map(it -> "CAST(" + it + " AS " + type + ")").collect(joining(", ")),
            column.name,
            values.size());
  }

  private static String range(String bounds) {
    return "constraints: [{type: range, " + bounds + "}]";
  }
}
