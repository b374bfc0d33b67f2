package com.invaract.sparkadapter.testing;

import static org.apache.spark.sql.functions.col;

import java.util.Arrays;
import java.util.List;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.types.DataTypes;
import scala.collection.JavaConverters;

/** A table {@code people} with tagged fields at every depth, and {@code orders} with none. */
public final class TaggedTables {
  public static final String INPUTS =
      """
      inputs:
        - name: people
          location: $DB.people
          schema:
            fields:
              - {name: id, type: long}
              - {name: email, type: string, sensitivityTags: [pii]}
              - name: addr
                type: struct
                properties:
                  - {name: city, type: string}
                  - {name: street, type: string, sensitivityTags: [home]}
              - name: phones
                type: array
                properties:
                  - {name: kind, type: string}
                  - {name: num, type: string, sensitivityTags: [pii]}
              - {name: card, type: struct, sensitivityTags: [pci]}
      """;

  /** Any folder below {@code $DIR/out} is the output. */
  public static final String CONTRACT =
      INPUTS + "outputs: [{name: out, location: $DIR/out/*, derivedFrom: []}]\n";

  private TaggedTables() {}

  public static Job given() {
    return new Job()
        .given(
            """
            CREATE TABLE people USING parquet AS
            SELECT 1L AS id, 'Ann' AS name, 'ann@example.com' AS email,
              named_struct('city', 'Oslo', 'street', 'Storgata 1') AS addr,
              array(named_struct('kind', 'home', 'num', '555')) AS phones,
              named_struct('last4', '4242') AS card, map('k', 'v') AS attrs
            """,
            "CREATE TABLE orders (id BIGINT, person BIGINT, amount INT, note STRING) USING parquet",
            "CREATE VIEW contacts (who, how) AS SELECT name, lower(email) AS e FROM people");
  }

  /** As {@link Job#under}, with scratch at {@code $DIR/tmp} and a function {@code shout}. */
  public static Job under(Job job, String contract, String... settings) {
    String[] all = Arrays.copyOf(settings, settings.length + 1);
    all[settings.length] = "scratch=$DIR/tmp,$DB.tmp_*";
    job.under(contract, all);
    job.spark.udf().register("shout", (UDF1<String, String>) it -> it + "!", DataTypes.StringType);
    return job;
  }

  @SuppressWarnings("deprecation")
  public // The one conversion that Scala 2.12 and 2.13 share.
  static Column withoutStreet() {
    return col("addr").dropFields(JavaConverters.asScalaBuffer(List.of("street")).toList());
  }

  public static String write(String folder, String query) {
    return "INSERT OVERWRITE DIRECTORY '$DIR/" + folder + "' USING parquet " + query;
  }
}
