package com.invaract.sparkadapter.sandbox;

import com.invaract.sparkadapter.attach.SparkGate;
import com.invaract.sparkadapter.compat.CallStack;
import com.invaract.sparkadapter.compat.Reflect;
import com.invaract.sparkadapter.compat.SparkVersions;
import com.invaract.sparkadapter.observe.Sandboxed;
import com.invaract.verification.bridge.Message;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.apache.hadoop.fs.Path;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkContext$;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.SparkSession;
import scala.Product2;

/** Asks the core what is to be at a place that the job is about to use, and makes it. */
final class StandIns {
  private static final String GATE = "com.invaract.sparkadapter.enforce.";
  private static final String DYNAMIC_PARTITIONS = "hive.exec.dynamic.partition.mode";

  /** What the job has removed since must not come back. */
  private static final Set<String> MADE = ConcurrentHashMap.newKeySet();

  private StandIns() {}

  /**
   * Whether the caller is the job, and neither a stand-in that is being made nor the gate's lookup.
   */
  static boolean isForJob() {
    if (Sandboxed.isSeeding() || SparkContext$.MODULE$.getActive().isEmpty()) {
      return false;
    }
    List<String> frames = CallStack.qualifiedFrames();
    return frames.stream().noneMatch(it -> it.startsWith(GATE))
        || frames.stream().anyMatch(it -> it.startsWith(GATE + "SchemaEvolutionPreview"));
  }

  static SparkSession session() throws ReflectiveOperationException {
    SparkContext context = SparkContext$.MODULE$.getActive().get();
    SparkSession current = SparkVersions.currentSession(context);
    return current != null ? current : SparkVersions.privateSession(context);
  }

  /** Returns the answer, once it has left its notes. */
  static Message ask(Map<String, ?> want) {
    SparkGate gate = SparkGate.forApplication(SparkContext$.MODULE$.getActive().get().conf());
    if (gate.enforcer == null) {
      throw new IllegalStateException(
          "Invaract's gate could not start, so the sandbox has no data");
    }
    Message answer = gate.enforcer.gate.standIn(want);
    answer.objects("notes").forEach(note -> Notes.add(note.fields()));
    return answer;
  }

  /** {@code exists} says whether the job has made a table of that name itself. */
  static void provide(Map<String, ?> want, Predicate<String> exists) throws Exception {
    Message answer = ask(want);
    if (!answer.has("namespace") && answer.objects("standIns").isEmpty()) {
      return;
    }
    synchronized (StandIns.class) {
      SparkSession session = session();
      Sandboxed.seeding(
          () -> {
            if (answer.has("namespace") && MADE.add(answer.text("namespace"))) {
              session.sql(answer.text("namespace"));
            }
            for (Message standIn : answer.objects("standIns")) {
              if (standIn.has("path")) {
                makeFiles(session, standIn);
              } else if (isNew(standIn.text("name")) && !exists.test(standIn.text("name"))) {
                makeTable(session, standIn);
              }
            }
            return null;
          });
    }
  }

  /** Returns true once for each table. */
  static boolean isNew(String table) {
    return MADE.add(table.toLowerCase(Locale.ROOT));
  }

  private static void makeFiles(SparkSession session, Message files) throws IOException {
    String path = files.text("path");
    if (MADE.add(path) && !SandboxFileSystem.hasFiles(new Path(path))) {
      session
          .sql(files.text("query"))
          .write()
          .format(files.text("format"))
          .options(files.textsByName("options"))
          .partitionBy(files.texts("partitionBy").toArray(new String[0]))
          .mode(SaveMode.Append)
          .save(path);
    }
  }

  private static void makeTable(SparkSession session, Message table) {
    String before = session.conf().get(DYNAMIC_PARTITIONS, null);
    session.conf().set(DYNAMIC_PARTITIONS, "nonstrict");
    try {
      table.texts("statements").forEach(session::sql);
    } finally {
      if (before == null) {
        session.conf().unset(DYNAMIC_PARTITIONS);
      } else {
        session.conf().set(DYNAMIC_PARTITIONS, before);
      }
    }
  }

  /** Copies one of Scala's maps of options, with its keys in lower case. */
  static Map<String, String> optionsOf(Object scalaMap) {
    Map<String, String> options = new HashMap<>();
    for (Object entry : Reflect.list(scalaMap)) {
      Product2<?, ?> pair = (Product2<?, ?>) entry;
      options.put(((String) pair._1()).toLowerCase(Locale.ROOT), String.valueOf(pair._2()));
    }
    return options;
  }

  /** Returns the mode of a {@code DataFrameWriter}. */
  static SaveMode modeOf(Object writer) throws ReflectiveOperationException {
    return (SaveMode) Reflect.get(writer, SparkVersions.isSpark3() ? "mode" : "curmode");
  }
}
