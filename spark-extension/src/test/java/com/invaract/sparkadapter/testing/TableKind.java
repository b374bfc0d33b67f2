package com.invaract.sparkadapter.testing;

/** The kinds of table that statements are tried on. Each has the columns {@code code, id}. */
public enum TableKind {
  FILES(Engine.IN_MEMORY, "$DB.t", "USING parquet"),
  FILES_IN_HIVE(Engine.HIVE, "$DB.t", "USING parquet"),
  /** Spark would plan a write to a Hive table of Parquet or ORC as one to files. */
  HIVE(Engine.HIVE, "$DB.t", "STORED AS TEXTFILE"),
  HIVE_PARQUET(Engine.HIVE, "$DB.t", "STORED AS PARQUET"),
  JDBC(Engine.IN_MEMORY, "h2.s.t", ""),
  V2(Engine.IN_MEMORY, "mem.s.t", ""),
  V2_MERGING(Engine.IN_MEMORY, "mem.s.t", "TBLPROPERTIES ('merges' = 'true')");

  final Engine engine;
  public final String table;
  final String format;

  TableKind(Engine engine, String table, String format) {
    this.engine = engine;
    this.table = table;
    this.format = format;
  }

  /** Returns a job in which the table can be created. */
  public Job empty() {
    Job job = new Job(engine);
    return this == JDBC ? job.given("CREATE NAMESPACE h2.s") : job;
  }

  /** Returns a job whose table holds the row {@code old,1}. */
  public Job filled() {
    return filled("");
  }

  public Job partitioned() {
    return filled("PARTITIONED BY (id)");
  }

  private Job filled(String layout) {
    return empty()
        .given(
            sql("CREATE TABLE $T (code STRING, id BIGINT) $FORMAT " + layout),
            sql("INSERT INTO $T VALUES ('old', 1)"));
  }

  /** Fills in {@code $T} and {@code $FORMAT}. */
  public String sql(String text) {
    return text.replace("$T", table).replace("$FORMAT", format);
  }
}
