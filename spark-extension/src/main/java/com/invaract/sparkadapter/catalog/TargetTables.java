package com.invaract.sparkadapter.catalog;

import com.invaract.sparkadapter.compat.Reflect;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.TableCatalog;
import org.apache.spark.sql.execution.datasources.SaveIntoDataSourceCommand;

/** Finds the Delta or Iceberg table that a command or a stream's sink writes. */
public final class TargetTables {
  /** The members that lead from a command to its table. */
  private static final List<String> MEMBERS_TO_FOLLOW =
      List.of("table", "deltaTable", "targetFileIndex", "tahoeFileIndex", "deltaLog", "child");

  private TargetTables() {}

  static String deltaFolder(Object writer) throws Exception {
    if (writer instanceof SaveIntoDataSourceCommand) {
      for (Object entry : Reflect.list(((SaveIntoDataSourceCommand) writer).options())) {
        scala.Tuple2<?, ?> option = (scala.Tuple2<?, ?>) entry;
        if ("path".equalsIgnoreCase((String) option._1())) {
          return (String) option._2();
        }
      }
    }
    Object table = of(writer);
    return Reflect.get(table, has(table, "path") ? "path" : "dataPath").toString();
  }

  /** Returns Iceberg's own table, or one of Delta's objects that knows its folder. */
  public static Object of(Object writer) throws Exception {
    Object step = writer;
    if (has(step, "tableSpec")) {
      Object name = Reflect.get(step, "name");
      TableCatalog catalog = (TableCatalog) Reflect.get(name, "catalog");
      step = catalog.loadTable((Identifier) Reflect.get(name, "identifier"));
    }
    while (!Reflect.isA(step.getClass(), "org.apache.iceberg.Table")
        && !has(step, "path")
        && !has(step, "dataPath")) {
      Object owner = step;
      Optional<String> member = MEMBERS_TO_FOLLOW.stream().filter(it -> has(owner, it)).findFirst();
      step = Reflect.get(owner, member.orElseThrow());
    }
    return step;
  }

  private static boolean has(Object object, String member) {
    return Reflect.getter(object.getClass(), member).isPresent();
  }
}
