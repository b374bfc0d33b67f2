package com.invaract.sparkadapter.sandbox;

import com.invaract.sparkadapter.compat.CallStack;
import com.invaract.sparkadapter.compat.Reflect;
import com.invaract.sparkadapter.observe.Sandboxed;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hadoop.conf.Configuration;

/** Replaces the metastore and Iceberg's catalogs with ones that only the sandbox has. */
final class Catalogs {
  private static final Map<String, String> METASTORE =
      Map.of(
          "hive.metastore.uris", "",
          "hive.metastore.sasl.enabled", "false",
          "hive.metastore.schema.verification", "false",
          "hive.metastore.client.factory.class",
              "org.apache.hadoop.hive.ql.metadata.SessionHiveMetaStoreClientFactory",
          "hive.imetastoreclient.factory.class",
              "org.apache.hadoop.hive.ql.metadata.SessionHiveMetaStoreClientFactory",
          "datanucleus.schema.autoCreateAll", "true",
          "javax.jdo.option.ConnectionURL",
              "jdbc:derby:" + Sandboxed.FOLDER + "/metastore;create=true",
          "javax.jdo.option.ConnectionDriverName", "org.apache.derby.jdbc.EmbeddedDriver",
          "javax.jdo.option.ConnectionUserName", "APP",
          "javax.jdo.option.ConnectionPassword", "sandbox");

  /** Each session makes its catalogs anew, and has to find the same tables. */
  private static final Map<String, Object> ICEBERG = new ConcurrentHashMap<>();

  private Catalogs() {}

  static void hive(Call call) throws ReflectiveOperationException {
    METASTORE.forEach(((Configuration) call.proceed())::set);
  }

  /** A Hadoop catalog is only files, so it stays what it is. */
  static void iceberg(Call call) throws ReflectiveOperationException {
    String name = (String) call.arguments[0];
    Map<?, ?> given = (Map<?, ?>) call.arguments[1];
    if ("hadoop".equalsIgnoreCase((String) given.get("type"))
        || String.valueOf(given.get("catalog-impl")).endsWith(".HadoopCatalog")) {
      return;
    }
    if (!ICEBERG.containsKey(name)) {
      String warehouse = String.valueOf(given.get("warehouse"));
      call.arguments[1] =
          Map.of(
              "catalog-impl",
              "org.apache.iceberg.inmemory.InMemoryCatalog",
              "warehouse",
              warehouse.contains("/") ? warehouse : "file:/iceberg/" + name);
      ICEBERG.putIfAbsent(name, call.proceed());
    }
    call.answer(ICEBERG.get(name));
  }

  static void icebergFiles(Call call) throws ReflectiveOperationException {
    if (!((String) call.arguments[0]).endsWith(".InMemoryFileIO")) {
      call.arguments[0] = "org.apache.iceberg.hadoop.HadoopFileIO";
      call.proceed();
    }
  }

  /** Under the session's catalog, Spark makes a namespace only in its own. */
  static void icebergNamespace(Call call) throws ReflectiveOperationException {
    Object namespace = Reflect.get(call.arguments[0], "namespace");
    boolean isMaking =
        CallStack.frames().stream()
            .anyMatch(it -> it.matches(".*TableBuilder\\.(create|replace|new).*"));
    if (isMaking && !(Boolean) Reflect.invoke(call.self, "namespaceExists", namespace)) {
      Reflect.invoke(call.self, "createNamespace", namespace);
    }
  }
}
