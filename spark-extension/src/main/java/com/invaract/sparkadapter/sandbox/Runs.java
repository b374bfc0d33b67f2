package com.invaract.sparkadapter.sandbox;

import com.invaract.sparkadapter.compat.CallStack;
import com.invaract.sparkadapter.compat.Reflect;
import com.invaract.sparkadapter.observe.Sandboxed;
import java.lang.reflect.InvocationTargetException;
import java.util.Arrays;
import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.SparkThrowable;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.apache.spark.sql.streaming.StreamingQueryException;
import org.apache.spark.sql.streaming.Trigger;

/** Keeps a job going in a preflight, so that its later writes are checked too. */
final class Runs {
  /** The class of SQLSTATE for a value that cannot be cast, parsed or divided by. */
  private static final String BAD_VALUE = "22";

  private static final Pattern WRITES =
      Pattern.compile(
          "Insert|Save|Append|Overwrite|AsSelect|Merge|Update|Delete|Write|ReplaceData");

  private static final ThreadLocal<Boolean> IS_IN_COMMAND = ThreadLocal.withInitial(() -> false);

  private Runs() {}

  /**
   * The real run would have had other rows, and would not have started a write that was refused.
   */
  static void command(Call call) throws ReflectiveOperationException {
    if (IS_IN_COMMAND.get()
        || Sandboxed.isSeeding()
        || CallStack.frames().stream().limit(20).noneMatch(it -> it.contains("eagerlyExecute"))) {
      return;
    }
    IS_IN_COMMAND.set(true);
    try {
      call.proceed();
    } catch (InvocationTargetException e) {
      if (!Sandboxed.takeViolation()) {
        Optional<SparkThrowable> badValue = badValueIn(e);
        if (badValue.isEmpty()) {
          String command = (String) Reflect.get(call.arguments[0], "analyzed", "nodeName");
          Notes.add(
              WRITES.matcher(command).find() ? "failed" : "raised",
              "a statement failed: " + Notes.summaryOf(e));
          throw e;
        }
        Notes.add(
            "rows",
            "this write failed on the generated rows, after its plan was checked ("
                + badValue.get().getErrorClass()
                + ")");
      }
      call.answer(new InternalRow[0]);
    } finally {
      Sandboxed.takeViolation();
      IS_IN_COMMAND.remove();
    }
  }

  /** Runs one batch, and waits for it, since a stream's later batches have the same plan. */
  @SuppressWarnings("deprecation")
  static void stream(Call call) throws ReflectiveOperationException {
    int position = Arrays.asList(call.arguments).indexOf(call.argument(Trigger.class));
    call.arguments[position] = Trigger.Once();
    Sandboxed.setCallSite(Sandboxed.callSite());
    try {
      ((StreamingQuery) call.proceed()).awaitTermination();
    } catch (StreamingQueryException e) {
      Notes.add("failed", "the stream failed: " + Notes.summaryOf(e));
    } finally {
      Sandboxed.takeViolation();
    }
  }

  private static Optional<SparkThrowable> badValueIn(Throwable failure) {
    return ExceptionUtils.getThrowableList(failure).stream()
        .filter(SparkThrowable.class::isInstance)
        .map(SparkThrowable.class::cast)
        .filter(
            it ->
                it.getErrorClass() != null
                    && String.valueOf(it.getSqlState()).startsWith(BAD_VALUE))
        .findFirst();
  }
}
