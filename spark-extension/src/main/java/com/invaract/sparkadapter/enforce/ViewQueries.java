package com.invaract.sparkadapter.enforce;

import com.invaract.sparkadapter.catalog.TableRef;
import com.invaract.sparkadapter.compat.Reflect;
import com.invaract.verification.bridge.Message;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.SparkSession;

/** Looks up a view in any catalog, by having Spark analyse a read of it. */
final class ViewQueries {
  private ViewQueries() {}

  /** Returns null if the view is missing or broken. */
  static Object queryOf(SparkSession session, Message view) throws ReflectiveOperationException {
    String name = new TableRef(session, view).quoted();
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
