package com.invaract.sparkadapter.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.invaract.sparkadapter.compat.Reflect;
import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.Map;
import java.util.TreeMap;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.apache.spark.sql.types.StructType;

/** The TPC-DS queries and tables in Spark's test jar. */
public final class Tpcds {
  private static final File JAR = new File(System.getProperty("tpcds.jar"));

  private Tpcds() {}

  public static Map<String, String> queries() throws IOException {
    Map<String, String> queries = new TreeMap<>();
    try (ZipFile jar = new ZipFile(JAR)) {
      for (ZipEntry entry :
          jar.stream().filter(it -> it.getName().matches("tpcds/.*sql")).toList()) {
        String sql = new String(jar.getInputStream(entry).readAllBytes(), UTF_8);
        queries.put(entry.getName().replaceAll("tpcds/|\\.sql", ""), sql);
      }
    }
    return queries;
  }

  public static Map<String, StructType> tables() throws IOException, ReflectiveOperationException {
    Map<String, StructType> tables = new TreeMap<>();
    try (URLClassLoader loader =
        new URLClassLoader(new URL[] {JAR.toURI().toURL()}, Tpcds.class.getClassLoader())) {
      Class<?> helper =
          loader.loadClass("org.apache.spark.sql.execution.benchmark.TPCDSSchemaHelper");
      for (Object entry : Reflect.list(helper.getMethod("getTableColumns").invoke(null))) {
        scala.Tuple2<?, ?> table = (scala.Tuple2<?, ?>) entry;
        tables.put((String) table._1(), (StructType) table._2());
      }
    }
    return tables;
  }
}
