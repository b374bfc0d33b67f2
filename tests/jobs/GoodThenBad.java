import org.apache.spark.sql.SparkSession;

/** Makes one write that keeps the contract, then one that breaks it. */
public final class GoodThenBad {
  private GoodThenBad() {}

  public static void main(String[] arguments) {
    SparkSession spark = SparkSession.builder().getOrCreate();
    try {
      spark.range(2).write().json("out_good");
      spark.range(2).selectExpr("string(id) AS id").write().json("out_bad");
    } finally {
      spark.stop();
    }
  }
}
