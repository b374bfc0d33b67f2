package com.invaract.sparkadapter.sandbox;

import com.invaract.sparkadapter.compat.CallStack;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.ResultSetMetaData;
import java.sql.Types;
import java.util.Map;
import org.apache.spark.sql.execution.datasources.jdbc.JdbcUtils;
import org.apache.spark.sql.jdbc.JdbcDialects;
import org.apache.spark.sql.jdbc.JdbcType;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** Gives Spark connections that lead nowhere, so that it needs no driver and no database. */
final class JdbcConnections {
  private JdbcConnections() {}

  private static Driver driver() {
    return Inert.of(Driver.class, (method, arguments) -> null);
  }

  static void driver(Call call) {
    call.answer(driver());
  }

  /** The sandbox's own metastore needs the real one. */
  static void driverOfUrl(Call call) {
    if (CallStack.qualifiedFrames().stream().anyMatch(it -> it.contains(".jdbc.JDBCOptions"))) {
      driver(call);
    }
  }

  static void open(Call call) {
    Map<String, String> options = StandIns.optionsOf(call.arguments[1]);
    call.answer(Inert.of(Connection.class, (method, arguments) -> part(method, options)));
  }

  /**
   * Each statement succeeds, and each query gives no row, with the columns of the options' table.
   */
  private static Object part(Method method, Map<String, String> options) {
    Class<?> type = method.getReturnType();
    if (type == ResultSetMetaData.class) {
      String url = options.get("url");
      return columnsOf(JdbcTables.find(url, options.get("dbtable"), "change").schema, url);
    }
    boolean isPart = type.isInterface() && type.getPackageName().equals("java.sql");
    return isPart ? Inert.of(type, (inner, arguments) -> part(inner, options)) : null;
  }

  /** As they would be if Spark had made the table. */
  private static ResultSetMetaData columnsOf(StructType schema, String url) {
    return Inert.of(
        ResultSetMetaData.class,
        (method, arguments) -> {
          if (arguments == null) {
            return schema.length();
          }
          StructField field = schema.fields()[(Integer) arguments[0] - 1];
          JdbcType type = JdbcUtils.getJdbcType(field.dataType(), JdbcDialects.get(url));
          DecimalType decimal =
              field.dataType() instanceof DecimalType ? (DecimalType) field.dataType() : null;
          switch (method.getName()) {
            case "getColumnLabel":
              return field.name();
            case "getColumnType":
              return type.jdbcNullType() == Types.BIT ? Types.BOOLEAN : type.jdbcNullType();
            case "getColumnTypeName":
              return type.databaseTypeDefinition().replaceFirst("\\(.*", "");
            case "getPrecision":
              return decimal == null ? null : decimal.precision();
            case "getScale":
              return decimal == null ? null : decimal.scale();
            default:
              return method.getName().equals("isSigned") ? true : null;
          }
        });
  }
}
