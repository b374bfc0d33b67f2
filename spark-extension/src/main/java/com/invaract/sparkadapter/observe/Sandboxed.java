package com.invaract.sparkadapter.observe;

import com.invaract.sparkadapter.compat.CallStack;
import java.util.concurrent.Callable;

/** What the gate and a sandbox have to know of each other. Outside a sandbox it does nothing. */
public final class Sandboxed {
  /** Null unless this JVM is in a sandbox. */
  public static final String FOLDER = System.getenv("INVARACT_SANDBOX");

  /** A test's sandbox enforces, and leaves failures and streams as they are. */
  public static final boolean IS_PREFLIGHT = System.getenv("INVARACT_PREFLIGHT") != null;

  /** A stream's thread takes that of the line which starts it. */
  private static final ThreadLocal<String> CALL_SITE = new InheritableThreadLocal<>();

  private static final ThreadLocal<Boolean> IS_SEEDING = ThreadLocal.withInitial(() -> false);
  private static final ThreadLocal<Boolean> IS_VIOLATED = ThreadLocal.withInitial(() -> false);

  private Sandboxed() {}

  /** Python calls this with the {@code file:line} that it is running. */
  public static void setCallSite(String site) {
    CALL_SITE.set(site);
  }

  /** Returns the {@code file:line} of the job's code that this thread is working for, or null. */
  public static String callSite() {
    return IS_PREFLIGHT ? CallStack.siteOfJob().orElseGet(CALL_SITE::get) : null;
  }

  /** Whether this thread is making a stand-in, which is none of the job's doing. */
  public static boolean isSeeding() {
    return FOLDER != null && IS_SEEDING.get();
  }

  public static <T> T seeding(Callable<T> work) throws Exception {
    IS_SEEDING.set(true);
    try {
      return work.call();
    } finally {
      IS_SEEDING.remove();
    }
  }

  /** Notes that this thread's statement goes ahead in spite of a violation. */
  public static void noteViolation() {
    if (IS_PREFLIGHT) {
      IS_VIOLATED.set(true);
    }
  }

  /** Returns whether one has, since the last call. */
  public static boolean takeViolation() {
    boolean isViolated = IS_VIOLATED.get();
    IS_VIOLATED.remove();
    return isViolated;
  }
}
