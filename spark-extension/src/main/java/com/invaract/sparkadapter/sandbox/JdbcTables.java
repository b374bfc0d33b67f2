package com.invaract.sparkadapter.sandbox;

import com.invaract.sparkadapter.compat.Reflect;
import com.invaract.sparkadapter.compat.SparkVersions;
import com.invaract.sparkadapter.observe.Sandboxed;
import java.lang.reflect.InvocationTargetException;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.UnresolvedRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.datasources.jdbc.JDBCOptions;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.StructType;
import scala.Option;
import scala.runtime.AbstractPartialFunction;

/** Stands in for the tables of databases. What is written to one is thrown away. */
final class JdbcTables {
  static final class Table {
    final StructType schema;

    /** Null for one that the job has made. */
    final String query;

    Table(StructType schema, String query) {
      this.schema = schema;
      this.query = query;
    }

    Dataset<Row> rows(SparkSession session) {
      return query == null ? session.createDataFrame(List.<Row>of(), schema) : session.sql(query);
    }
  }

  /** Those that the job has made or dropped. */
  private static final Map<String, Optional<Table>> CHANGED = new ConcurrentHashMap<>();

  private JdbcTables() {}

  /** Returns null if there is none. */
  static Table find(String url, String name, String need) {
    Optional<Table> changed = CHANGED.get(keyOf(url, name));
    if (changed != null) {
      return changed.orElse(null);
    }
    Map<String, ?> place = Map.of("jdbc", Map.of("url", url, "table", name));
    return StandIns.ask(Map.of("place", place, "need", need)).objects("standIns").stream()
        .map(it -> new Table(StructType.fromDDL(it.text("columns")), it.text("query")))
        .findFirst()
        .orElse(null);
  }

  static void schema(Call call) throws Exception {
    StructType schema = rowsOf(call.argument(JDBCOptions.class)).schema();
    // Spark takes every column of a database for nullable.
    call.answer(Reflect.get(schema, "asNullable"));
  }

  static void scan(Call call) throws Exception {
    StructType pushedDown = call.argument(StructType.class);
    Dataset<Row> rows;
    if (pushedDown != null) {
      rows = new Table(pushedDown, null).rows(StandIns.session());
    } else {
      StructType schema = (StructType) Reflect.get(call.self, "schema");
      Stream<Column> columns =
          Stream.of(call.argument(String[].class))
              .map(
                  it ->
                      functions
                          .col("`" + it.replace("`", "``") + "`")
                          .cast(schema.apply(it).dataType()));
      rows =
          rowsOf((JDBCOptions) Reflect.get(call.self, "jdbcOptions"))
              .select(columns.toArray(Column[]::new));
    }
    call.answer(Reflect.get(rows, "queryExecution", "toRdd"));
  }

  /** The job of a table that must not exist yet would fail for no fault of its own. */
  static void beforeSave(Call call) {
    if (call.argument(SaveMode.class) == SaveMode.ErrorIfExists) {
      Map<String, String> options = StandIns.optionsOf(call.arguments[2]);
      CHANGED.putIfAbsent(keyOf(options.get("url"), options.get("dbtable")), Optional.empty());
    }
  }

  static void utility(Call call) {
    JDBCOptions options = call.argument(JDBCOptions.class);
    String url = options.url();
    String name = Objects.requireNonNullElse(call.argument(String.class), options.tableOrQuery());
    switch (call.method) {
      case "tableExists":
        call.answer(find(url, name, "change") != null);
        break;
      case "getSchemaOption":
        Table table = find(url, name, "change");
        call.answer(Option.apply(table == null ? null : table.schema));
        break;
      case "saveTable":
        call.answer(null);
        break;
      default:
        StructType made = call.argument(StructType.class);
        CHANGED.put(keyOf(url, name), Optional.ofNullable(made).map(it -> new Table(it, null)));
        call.answer(null);
    }
  }

  /** Spark itself runs a query, on the stand-ins of the tables that it names. */
  private static Dataset<Row> rowsOf(JDBCOptions options) throws Exception {
    SparkSession session = StandIns.session();
    String source = options.tableOrQuery();
    if (!source.startsWith("(")) {
      return rowsOf(session, options.url(), source);
    }
    AbstractPartialFunction<LogicalPlan, LogicalPlan> standIn =
        new AbstractPartialFunction<>() {
          @Override
          public boolean isDefinedAt(LogicalPlan plan) {
            return plan instanceof UnresolvedRelation;
          }

          @Override
          public <A extends LogicalPlan, B> B applyOrElse(A plan, scala.Function1<A, B> otherwise) {
            @SuppressWarnings("unchecked")
            B result =
                isDefinedAt(plan)
                    ? (B) planOf(session, options.url(), (UnresolvedRelation) plan)
                    : otherwise.apply(plan);
            return result;
          }
        };
    try {
      LogicalPlan query = session.sessionState().sqlParser().parsePlan("SELECT * FROM " + source);
      return Sandboxed.seeding(
          () -> SparkVersions.datasetOf(session, query.transformUpWithSubqueries(standIn)).toDF());
    } catch (AnalysisException | InvocationTargetException e) {
      Notes.add("stopped", "a query of a database that Spark's own SQL cannot run");
      throw e;
    }
  }

  private static LogicalPlan planOf(SparkSession session, String url, UnresolvedRelation table) {
    String name = table.tableName().replace("`", "");
    try {
      Dataset<Row> rows =
          rowsOf(session, url, name).alias(name.substring(name.lastIndexOf('.') + 1));
      return (LogicalPlan) Reflect.get(rows, "queryExecution", "analyzed");
    } catch (SQLException | ReflectiveOperationException e) {
      throw new IllegalStateException(e.getMessage(), e);
    }
  }

  private static Dataset<Row> rowsOf(SparkSession session, String url, String name)
      throws SQLException {
    Table table = find(url, name, "read");
    if (table == null) {
      throw new SQLException("Invaract's sandbox has no table " + name);
    }
    return table.rows(session);
  }

  private static String keyOf(String url, String name) {
    return url + "/" + String.valueOf(name).toLowerCase(Locale.ROOT);
  }
}
