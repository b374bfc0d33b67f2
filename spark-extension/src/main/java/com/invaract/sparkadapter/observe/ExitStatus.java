package com.invaract.sparkadapter.observe;

import com.invaract.sparkadapter.compat.Reflect;
import com.invaract.verification.ContractViolationException;
import com.invaract.verification.bridge.Refusals;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;

/**
 * Makes the JVM exit with a failure after the job itself has ended well.
 *
 * <p>Only {@code halt} can change the status by then, and in an ordinary shutdown hook it would cut
 * the others short. The JDK has numbered slots that it runs in turn once all of those have
 * finished.
 */
final class ExitStatus {
  /** The JDK itself uses those below. */
  private static final int FIRST_FREE_SLOT = 3;

  private static final int LAST_SLOT = 9;

  private static boolean prepared;
  private static volatile boolean failed;

  private ExitStatus() {}

  /**
   * Takes a slot.
   *
   * @throws ContractViolationException if the JVM does not allow that
   */
  static synchronized void prepare() {
    Runnable last =
        () -> {
          if (failed) {
            Runtime.getRuntime().halt(1);
          }
        };
    try {
      Method add =
          Class.forName("java.lang.Shutdown")
              .getDeclaredMethod("add", int.class, boolean.class, Runnable.class);
      add.setAccessible(true);
      for (int slot = LAST_SLOT; !prepared; slot--) {
        try {
          add.invoke(null, slot, true, last);
          prepared = true;
        } catch (InvocationTargetException taken) {
          if (slot == FIRST_FREE_SLOT) {
            throw taken;
          }
        }
      }
    } catch (ReflectiveOperationException | RuntimeException e) {
      throw Refusals.unverifiable(
          "failOnMissingOutput cannot set the exit status of this JVM: "
              + Reflect.cause(e).getClass().getName(),
          "Start the driver with --add-opens=java.base/java.lang=ALL-UNNAMED, as spark-submit"
              + " does, or remove the setting.");
    }
  }

  static void fail() {
    failed = true;
  }
}
