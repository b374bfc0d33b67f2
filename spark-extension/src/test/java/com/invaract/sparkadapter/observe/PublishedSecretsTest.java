package com.invaract.sparkadapter.observe;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.invaract.sparkadapter.testing.Job;
import com.invaract.sparkadapter.testing.PublishedRun;
import java.nio.file.Files;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Properties;
import org.apache.spark.sql.Encoders;
import org.junit.jupiter.api.Test;

/** What events, report.json and report.html leave out. */
class PublishedSecretsTest {
  private static final String SECRET = "hunter2hunter2ab";

  private final Job job = new Job();
  private int folders;

  PublishedSecretsTest() {
    job.given("CREATE TABLE t (v STRING, day DATE) USING json");
    job.under(
        "outputs: [{name: out, location: $DIR/out, format: orc}]",
        PublishedRun.settings(job, "undeclaredOutputs=allow"));
  }

  /** Has the query refused, and then written. */
  private void write(String query) {
    var writer = job.sql(query.replace("SECRET", SECRET)).write();
    job.refuses(() -> writer.json(job.path("out")), "OUTPUT_FORMAT_MISMATCH");
    writer.json(job.path("free" + folders++));
  }

  private String assertNothingLeaks(int writes) throws Exception {
    PublishedRun published = PublishedRun.by(job);
    assertThat(published.writes()).hasSize(writes);
    assertThat(published.report().findValues("ir")).isNotEmpty().allMatch(ir -> ir.isObject());
    String hex = HexFormat.of().formatHex(SECRET.getBytes(UTF_8));
    for (String file : List.of("events.jsonl", "report.json", "report.html")) {
      String text = Files.readString(published.folder().resolve(file));
      assertThat(text.lines().flatMap(line -> List.of(line.split(",\"")).stream()))
          .filteredOn(
              part -> part.contains("hunter") || part.toLowerCase(Locale.ROOT).contains(hex))
          .as(file)
          .isEmpty();
    }
    return published.report().toString();
  }

  @Test
  void rows() throws Exception {
    write("SELECT * FROM VALUES ('SECRET') t(v)");
    write("SELECT * FROM VALUES ('SECRET', current_date()), (upper('SECRET'), null) t(v, day)");
    job.sql("INSERT INTO t VALUES ('" + SECRET + "', current_date())");
    job.sql("INSERT INTO t VALUES ('" + SECRET + "', DEFAULT)");
    job.spark.createDataset(List.of(SECRET), Encoders.STRING()).write().json(job.path("list"));

    assertNothingLeaks(5);
  }

  @Test
  void jdbcPasswords() throws Exception {
    String url = "jdbc:h2:mem:" + job.database + "_locked;DB_CLOSE_DELAY=-1";
    String withLogin = url + ";USER=etl;PASSWORD=" + SECRET;
    Properties login = new Properties();
    login.setProperty("user", "etl");
    login.setProperty("password", SECRET);
    job.spark.conf().set("spark.sql.catalog.h2.url", withLogin);

    job.spark.range(1).write().jdbc(withLogin, "A", new Properties());
    job.spark.read().jdbc(withLogin, "A", new Properties()).write().jdbc(url, "B", login);
    job.sql("CREATE TABLE h2.C AS SELECT * FROM h2.B");

    assertThat(assertNothingLeaks(3)).contains(job.database + "_locked/");
  }

  @Test
  void cipherKeys() throws Exception {
    write("SELECT aes_encrypt('a', 'SECRET')");
    write("SELECT base64(aes_encrypt('a', k)) e FROM (SELECT 'SECRET' k)");
    write("SELECT aes_encrypt('a', `SECRET`) e FROM (SELECT 'SECRET')");
    write("SELECT struct(aes_encrypt(v, binary('SECRET'))) s FROM t");
    write(
        "SELECT v, max(hex(aes_encrypt(v, s.k))) FROM (SELECT v, struct('SECRET' k) s FROM t) GROUP"
            + " BY v");
    job.sql("CREATE TEMP VIEW sealed AS SELECT aes_encrypt(v, '" + SECRET + "') FROM t");
    write("SELECT struct(*) s FROM sealed");

    assertThat(assertNothingLeaks(6)).contains("aes_encrypt");
  }

  @Test
  void whatTheSessionsRegexMatches() throws Exception {
    job.spark.conf().set("spark.sql.redaction.string.regex", "hunter2hunter2..");

    write("SELECT concat('SECRET', 'plain') FROM t WHERE v <> 'SECRET'");
    // A line of a plan is cut short, and what is left of the secret would no longer match.
    for (int length : new int[] {133, 373}) {
      write("SELECT v FROM t WHERE v <> '" + "x".repeat(length) + "SECRET'");
    }
    job.spark.conf().unset("spark.sql.redaction.string.regex");

    assertThat(assertNothingLeaks(3)).contains("'plain'", "(redacted)");
  }
}
