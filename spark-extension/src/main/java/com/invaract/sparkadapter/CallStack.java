package com.invaract.sparkadapter;

import java.util.List;
import java.util.stream.Collectors;

/**
 * The calling thread's stack. A walk costs a fraction of a millisecond, so reads never take one.
 */
final class CallStack {
  private CallStack() {}

  /**
   * Returns the frames outside Invaract, innermost first, as {@code SimpleClassName.method}.
   * Packages are left out because Spark moves its classes between them.
   */
  static List<String> frames() {
    return StackWalker.getInstance()
        .walk(
            frames ->
                frames
                    .dropWhile(frame -> frame.getClassName().startsWith("com.invaract."))
                    .map(CallStack::name)
                    .collect(Collectors.toList()));
  }

  private static String name(StackWalker.StackFrame frame) {
    String type = frame.getClassName();
    return type.substring(type.lastIndexOf('.') + 1) + "." + frame.getMethodName();
  }
}
