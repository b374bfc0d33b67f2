package com.invaract.sparkadapter.enforce;

import com.invaract.sparkadapter.compat.Reflect;
import com.invaract.verification.bridge.Message;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.SparkSession;

/** Looks up a view in any catalog, by having Spark analyse a read of it. */
final class ViewQueries {
  private ViewQueries() {}

  /** Returns null if the view is missing or broken. */
  static Object queryOf(SparkSession session, Message view) throws ReflectiveOperationException {
    List<String> parts = new ArrayList<>(List.of(view.text("catalog")));
    parts.addAll(view.texts("namespace"));
    parts.add(view.text("name"));
    String name =
        parts.stream()
            .map(part -> '`' + part.replace("`", "``") + '`')
            .collect(Collectors.joining("."));
    try {
      return Reflect.get(
          Reflect.call(session, "table", String.class, name), "queryExecution", "analyzed");
    } catch (ReflectiveOperationException e) {
      if (Reflect.cause(e) instanceof AnalysisException) {
        return null;
      }
      throw e;
    }
  }
}
