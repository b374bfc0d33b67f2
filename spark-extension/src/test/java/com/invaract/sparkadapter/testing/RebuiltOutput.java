package com.invaract.sparkadapter.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.invaract.verification.ContractViolationException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;

/**
 * An output that a job removes and refills. It has the rows {@code old,1} and {@code old,2}, from
 * two writes. In a statement, {@code $T} stands for it and {@code $USING} for its clauses.
 */
public final class RebuiltOutput {
  public static final List<String> OLD = List.of("old,1", "old,2");
  public static final String GOOD = "SELECT 'new' AS code, 3L AS id";
  public static final String BAD = "SELECT CAST(NULL AS STRING) AS code, 3L AS id";

  /** A kind of table. {@code history} is a query of its versions, or null. */
  public record Kind(String name, Supplier<Job> job, String table, String using, String history) {
    public Kind(String name, Engine engine, String using) {
      this(name, () -> new Job(engine), "$DB.t", using, null);
    }

    public RebuiltOutput filled() {
      return new RebuiltOutput(this, job.get());
    }

    @Override
    public String toString() {
      return name;
    }
  }

  public final Job job;
  private final Kind kind;

  private RebuiltOutput(Kind kind, Job job) {
    this.kind = kind;
    this.job = job;
    given(
        "CREATE TABLE $T (code STRING, id BIGINT) $USING TBLPROPERTIES ('team' = 'sales')",
        "INSERT INTO $T VALUES ('old', 1)",
        "INSERT INTO $T VALUES ('old', 2)");
  }

  public RebuiltOutput given(String... statements) {
    SparkSession.setActiveSession(job.admin);
    job.given(Stream.of(statements).map(this::text).toArray(String[]::new));
    return this;
  }

  /** Starts the gate. {@code keys} are further ones of the output, and {@code $T2} is one too. */
  public RebuiltOutput under(String keys, String... settings) {
    String output =
        "{name: %s, location: '%s', derivedFrom: [], %s schema: {fields: [{name: code, type:"
            + " string, required: true}, {name: id, type: long}]}}";
    String own = keys.isEmpty() ? "" : keys + ",";
    String outputs = output.formatted("t", "$T", own) + ", " + output.formatted("t2", "$T2", own);
    job.under(
        text("outputs: [" + outputs + "]"),
        Stream.of(settings).map(this::text).toArray(String[]::new));
    return this;
  }

  public RebuiltOutput run(String... statements) {
    SparkSession.setActiveSession(job.spark);
    job.sql(Stream.of(statements).map(this::text).toArray(String[]::new));
    return this;
  }

  /** Runs the statements, asserts that the last is refused, and returns the refusal's text. */
  public String refuses(String... statements) {
    run(Stream.of(statements).limit(statements.length - 1L).toArray(String[]::new));
    Throwable thrown = catchThrowable(() -> run(statements[statements.length - 1]));
    assertThat(thrown).isInstanceOf(ContractViolationException.class);
    Engine.awaitTasks();
    return thrown.getMessage();
  }

  public List<String> rows() {
    return rows("$T");
  }

  public List<String> rows(String table) {
    return query("REFRESH TABLE " + table, "SELECT * FROM " + table);
  }

  /** Returns its rows as the session under test reads them, with whatever that has cached. */
  public List<String> ownRows() {
    SparkSession.setActiveSession(job.spark);
    return job.sql(text("TABLE $T")).collectAsList().stream()
        .map(it -> it.mkString(","))
        .sorted()
        .toList();
  }

  public boolean exists() {
    SparkSession.setActiveSession(job.spark);
    return job.spark.catalog().tableExists(job.expand(kind.table));
  }

  /** Returns its rows, columns, partitions and properties. */
  public List<String> state() {
    List<String> state = new ArrayList<>(rows());
    state.addAll(query("DESCRIBE $T"));
    query("SHOW TBLPROPERTIES $T").stream()
        .filter(it -> !it.startsWith("transient"))
        .forEach(state::add);
    if (kind.history == null && kind.using.contains("PARTITIONED")) {
      state.addAll(query("SHOW PARTITIONS $T"));
    }
    return state;
  }

  List<String> history() {
    return kind.history == null ? List.of() : query(kind.history);
  }

  /** Returns the folders that the gate has made. */
  public List<Path> held() {
    return paths().stream()
        .filter(it -> it.getFileName().toString().startsWith("_invaract"))
        .toList();
  }

  /** Returns every file and folder of the job's. */
  public List<Path> paths() {
    try (Stream<Path> all = Files.walk(job.folder)) {
      return all.toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public List<String> query(String... statements) {
    given(Stream.of(statements).limit(statements.length - 1L).toArray(String[]::new));
    String last = job.expand(text(statements[statements.length - 1]));
    return job.admin.sql(last).collectAsList().stream()
        .map(it -> it.mkString(","))
        .sorted()
        .toList();
  }

  public String text(String statement) {
    return statement.replace("$T", kind.table).replace("$USING", kind.using);
  }
}
