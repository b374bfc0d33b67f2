package com.invaract.verification.bridge;

import java.lang.reflect.InvocationTargetException;

/** Names a fault without its message, which can quote a job's options and so its secrets. */
public final class Failures {
  private Failures() {}

  /** Returns its class and where it was thrown, seen through a reflective call. */
  public static String placeOf(Throwable failure) {
    Throwable cause = failure instanceof InvocationTargetException ? failure.getCause() : failure;
    StackTraceElement[] trace = cause.getStackTrace();
    return cause.getClass().getName() + (trace.length == 0 ? "" : " at " + trace[0]);
  }
}
