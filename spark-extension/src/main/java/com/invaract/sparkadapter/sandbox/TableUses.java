package com.invaract.sparkadapter.sandbox;

import com.invaract.sparkadapter.compat.Reflect;
import com.invaract.sparkadapter.compat.SparkVersions;
import com.invaract.sparkadapter.compat.Trees;
import com.invaract.sparkadapter.observe.Sandboxed;
import java.lang.reflect.InvocationTargetException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.connector.catalog.CatalogPlugin;
import org.apache.spark.sql.connector.catalog.Identifier;

/** The ways in which a job names a table or a namespace of a catalog. */
final class TableUses {
  /** A statement names its target at its root, below any parameters and hints. */
  private static final int DEPTH = 4;

  private TableUses() {}

  /** Spark resolves each table that is read or changed in this way. */
  static void load(Call call) throws Exception {
    Identifier table = call.argument(Identifier.class);
    CatalogPlugin catalog = call.argument(CatalogPlugin.class);
    if (table.name().contains("/") && Arrays.equals(table.namespace(), new String[] {"delta"})) {
      PathUses.deltaPath(table.name());
    } else if (StandIns.isForJob()) {
      use(catalog, List.of(table.namespace()), table.name(), "load");
    }
  }

  /** These name a table that need not exist, and so do not load it. */
  static void analyse(Call call) throws Exception {
    LogicalPlan plan = (LogicalPlan) call.arguments[0];
    if (plan.analyzed() || Sandboxed.isSeeding()) {
      return;
    }
    beforeCommand(plan, DEPTH);
    try {
      call.proceed();
    } catch (InvocationTargetException e) {
      if (e.getCause() instanceof AnalysisException && StandIns.isForJob()) {
        AnalysisException failure = (AnalysisException) e.getCause();
        if ("TABLE_OR_VIEW_NOT_FOUND".equals(failure.getErrorClass())) {
          use(partsOf(failure.getMessageParameters().get("relationName")), "read");
        } else if (!"PATH_NOT_FOUND".equals(failure.getErrorClass())) {
          Notes.add("raised", "a statement failed: " + Notes.summaryOf(e));
        }
      }
      throw e;
    }
  }

  static void lookUp(Call call) throws Exception {
    if (StandIns.isForJob()) {
      Stream<String> names =
          Stream.of(call.arguments).filter(String.class::isInstance).map(String.class::cast);
      List<String> parts = partsOf(names.collect(Collectors.joining(".")));
      if (parts.size() == 2 && parts.get(1).contains("/")) {
        PathUses.deltaPath(parts.get(1));
      } else {
        use(parts, "look");
      }
    }
  }

  static void save(Call call) throws Exception {
    String name = call.argument(String.class);
    if (name != null && StandIns.isForJob()) {
      use(
          partsOf(name),
          StandIns.modeOf(call.self) == SaveMode.ErrorIfExists ? "create" : "change");
    }
  }

  private static void beforeCommand(LogicalPlan node, int depth) throws Exception {
    String command = node.nodeName();
    if (command.equals("SetNamespaceCommand") && StandIns.isForJob()) {
      useNamespace(texts(Reflect.get(node, "namespace")), "create");
    }
    for (Object child : Reflect.list(Trees.childrenOf(node))) {
      LogicalPlan name = (LogicalPlan) child;
      switch (name.nodeName()) {
        case "UnresolvedIdentifier":
          if (command.matches(".*(Table|View).*") && StandIns.isForJob()) {
            boolean isIdempotent =
                Reflect.getter(node.getClass(), "ignoreIfExists").isPresent()
                    && (Boolean) Reflect.get(node, "ignoreIfExists");
            boolean mayExist = isIdempotent || command.matches("(Drop|Replace).*");
            use(texts(Reflect.get(name, "nameParts")), mayExist ? "change" : "create");
          }
          break;
        case "UnresolvedNamespace":
        case "CurrentNamespace":
        case "CurrentNamespace$":
          if (command.matches("(Show(Table|View)|SetCatalog|DescribeNamespace).*")
              && StandIns.isForJob()) {
            boolean isNamed = name.nodeName().startsWith("Unresolved");
            useNamespace(
                isNamed ? texts(Reflect.get(name, "multipartIdentifier")) : List.of(),
                command.startsWith("Show") ? "look" : "create");
          }
          break;
        default:
          if (depth > 0 && !name.analyzed()) {
            beforeCommand(name, depth - 1);
          }
      }
    }
  }

  private static void use(List<String> parts, String need) throws Exception {
    int last = parts.size() - 1;
    if (!parts.get(last).contains("/")) {
      resolve(parts.subList(0, last), parts.get(last), need);
    }
  }

  private static void useNamespace(List<String> parts, String need) throws Exception {
    resolve(parts, null, need);
  }

  private static void resolve(List<String> qualifier, String name, String need) throws Exception {
    SparkSession session = StandIns.session();
    Object manager = Reflect.get(session, "sessionState", "catalogManager");
    if (!qualifier.isEmpty()
        && (Boolean) Reflect.invoke(manager, "isCatalogRegistered", qualifier.get(0))) {
      use(
          SparkVersions.catalog(session, qualifier.get(0)),
          qualifier.subList(1, qualifier.size()),
          name,
          need);
    } else {
      List<String> namespace =
          qualifier.isEmpty()
              ? List.of((String[]) Reflect.get(manager, "currentNamespace"))
              : qualifier;
      use((CatalogPlugin) Reflect.get(manager, "currentCatalog"), namespace, name, need);
    }
  }

  /** With no name, it is the namespace itself. */
  private static void use(CatalogPlugin catalog, List<String> namespace, String name, String need)
      throws Exception {
    Map<String, Object> table =
        new HashMap<>(
            Map.of(
                "catalog",
                catalog.name(),
                "catalogClass",
                catalog.getClass().getName(),
                "namespace",
                namespace));
    table.put("name", name);
    SparkSession session = StandIns.session();
    StandIns.provide(
        Map.of("place", Map.of("table", table), "need", need),
        it -> session.catalog().tableExists(it));
  }

  private static List<String> partsOf(String name) throws ReflectiveOperationException {
    return texts(
        Reflect.invoke(
            Reflect.get(StandIns.session(), "sessionState", "sqlParser"),
            "parseMultipartIdentifier",
            name));
  }

  private static List<String> texts(Object seq) {
    return Reflect.list(seq).stream().map(String.class::cast).collect(Collectors.toList());
  }
}
