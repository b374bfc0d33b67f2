package com.invaract.sparkadapter.testing;

import org.apache.spark.sql.SparkSession;

/** The kinds of table whose rows can be changed. A job finds its tables by their bare names. */
public enum TableFormat {
  DELTA("spark_catalog", "USING delta"),
  COPY_ON_WRITE("ice", iceberg("copy-on-write")),
  MERGE_ON_READ("ice", iceberg("merge-on-read"));

  final String catalog;

  /** The clauses of a CREATE TABLE that choose this kind. */
  public final String using;

  TableFormat(String catalog, String using) {
    this.catalog = catalog;
    this.using = using;
  }

  /** Starts a job, and runs statements with no gate. {@code $USING} stands for {@link #using}. */
  public Job given(String... statements) {
    Job job = new Job(Engine.FORMATS);
    SparkSession.setActiveSession(job.admin);
    job.given("CREATE NAMESPACE IF NOT EXISTS " + catalog + ".$DB", "USE " + catalog + ".$DB");
    for (String statement : statements) {
      job.given(statement.replace("$USING", using));
    }
    return job;
  }

  /** As {@link Job#under}. {@code $HERE} stands for the job's catalog and database. */
  public Job under(Job job, String contract, String... settings) {
    job.under(contract.replace("$HERE", catalog + ".$DB"), settings);
    job.sql("USE " + catalog + ".$DB");
    return activate(job);
  }

  /** Both connectors reach for the thread's active session, which in a real job is its only one. */
  static Job activate(Job job) {
    SparkSession.setActiveSession(job.spark);
    return job;
  }

  public String provider() {
    return this == DELTA ? "delta" : "iceberg";
  }

  private static String iceberg(String mode) {
    return ("USING iceberg TBLPROPERTIES ('write.delete.mode' = '$', 'write.update.mode' = '$',"
            + " 'write.merge.mode' = '$')")
        .replace("$", mode);
  }
}
