package com.invaract.sparkadapter.bench;

import com.invaract.sparkadapter.testing.Tpcds;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * The TPC-DS queries as writes, each to a table of its own name, and a contract that declares every
 * table and every result in full. One column of each table is tagged, and may reach no output.
 */
final class TpcdsWrites {
  /** The queries whose columns a table can have, as four repeat a name. */
  final Map<String, String> queries = new TreeMap<>();

  final Map<String, StructType> results = new TreeMap<>();
  final String contract;

  /** Creates the tables that the queries read. */
  TpcdsWrites(SparkSession spark) throws Exception {
    Map<String, StructType> tables = Tpcds.tables();
    Map<String, String> all = Tpcds.queries();
    String text = String.join(" ", all.values()).toLowerCase(Locale.ROOT);
    StringBuilder yaml = new StringBuilder("inputs:\n");
    tables.forEach(
        (table, columns) -> {
          spark.sql("CREATE TABLE " + table + " (" + columns.toDDL() + ") USING parquet");
          String unused =
              Arrays.stream(columns.fieldNames())
                  .filter(name -> !text.contains(name))
                  .findFirst()
                  .orElse("");
          yaml.append(dataset(table, columns, unused)).append("}\n");
        });
    yaml.append("outputs:\n");
    all.forEach(
        (name, sql) -> {
          Dataset<Row> rows = spark.sql(sql);
          if (Arrays.stream(rows.columns()).distinct().count() == rows.columns().length) {
            String plan = rows.queryExecution().analyzed().toString();
            List<String> read = new ArrayList<>(tables.keySet());
            read.removeIf(table -> !plan.contains("Relation spark_catalog.default." + table + "["));
            queries.put(name, sql);
            results.put(name, rows.schema());
            yaml.append(dataset(name, rows.schema(), "")).append(", derivedFrom: " + read + "}\n");
          }
        });
    contract = yaml + "rules: [{type: forbid_sensitive_flow, tags: [pii]}]\n";
  }

  private static String dataset(String table, StructType columns, String tagged) {
    return "- {name: %s, location: default.%1$s, schema: {fields: [%s]}"
        .formatted(
            table,
            Arrays.stream(columns.fields())
                .map(column -> field(column, column.name().equals(tagged)))
                .collect(Collectors.joining(", ")));
  }

  private static String field(StructField column, boolean tagged) {
    return "{name: '%s', type: '%s'%s}"
        .formatted(
            column.name().replace("'", "''"),
            column.dataType().catalogString().replaceAll("(var)?char\\(\\d+\\)", "string"),
            tagged ? ", sensitivityTags: [pii]" : "");
  }
}
