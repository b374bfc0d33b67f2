package com.invaract.sparkadapter.plan;

import com.invaract.sparkadapter.compat.CallStack;
import com.invaract.sparkadapter.compat.Reflect.Getter;
import com.invaract.sparkadapter.compat.Trees;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.LogicalRDD;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SQLExecution;
import scala.Option;

/**
 * Ties the RDD of each checkpoint to the query that it was made from. The core is shown that query
 * once, and only a number is kept here, for as long as the RDD lives.
 */
public final class Checkpoints {
  /** What a read of a checkpoint is described with. */
  static final class Label {
    final int number = COUNT.incrementAndGet();
    final Option<Object> maxRows;

    Label(LogicalPlan query) {
      maxRows = query.maxRows();
    }
  }

  /** A new checkpoint, and the numbers of the earlier ones that nothing can read any more. */
  public static final class Made {
    final int number;
    final LogicalPlan query;
    final List<Integer> released;

    Made(int number, LogicalPlan query, List<Integer> released) {
      this.number = number;
      this.query = query;
      this.released = released;
    }
  }

  private static final AtomicInteger COUNT = new AtomicInteger();

  /** An RDD is equal only to itself. */
  private static final Map<RDD<?>, Label> LABELS = Collections.synchronizedMap(new WeakHashMap<>());

  private final SerializationSpec spec;
  private final ReferenceQueue<RDD<?>> collected = new ReferenceQueue<>();
  private final Map<Reference<?>, Integer> live = new ConcurrentHashMap<>();

  public Checkpoints(SerializationSpec spec) {
    this.spec = spec;
  }

  /**
   * Returns null unless {@code leaf} is the result of a checkpoint that this thread is making.
   * Spark analyses that result within the execution of its query.
   */
  public Made made(SparkSession session, LogicalRDD leaf) throws ReflectiveOperationException {
    RDD<?> rdd = leaf.rdd();
    if (rdd.checkpointData().isEmpty() || LABELS.containsKey(rdd)) {
      return null;
    }
    String id = session.sparkContext().getLocalProperty(SQLExecution.EXECUTION_ID_KEY());
    QueryExecution running = id == null ? null : SQLExecution.getQueryExecution(Long.parseLong(id));
    if (running == null || !CallStack.frames().contains(spec.checkpointFrame)) {
      return null;
    }
    LogicalPlan query = running.commandExecuted();
    if (!Trees.outputOf(query).equals(Trees.outputOf(leaf))) {
      return null;
    }
    Label label = new Label(query);
    LABELS.put(rdd, label);
    live.put(new WeakReference<>(rdd, collected), label.number);
    List<Integer> released = new ArrayList<>();
    for (Reference<?> gone = collected.poll(); gone != null; gone = collected.poll()) {
      released.add(live.remove(gone));
    }
    return new Made(label.number, query, released);
  }

  static void addFields(Class<?> type, Map<String, Getter> fields) {
    if (RDD.class.isAssignableFrom(type)) {
      fields.put("checkpoint", LABELS::get);
      fields.put("isCheckpointed", target -> ((RDD<?>) target).isCheckpointed());
    } else if (type == Label.class) {
      fields.put("number", target -> ((Label) target).number);
      fields.put("maxRows", target -> ((Label) target).maxRows);
    } else if (type == Made.class) {
      fields.put("number", target -> ((Made) target).number);
      fields.put("query", target -> ((Made) target).query);
      fields.put("released", target -> ((Made) target).released);
    }
  }
}
