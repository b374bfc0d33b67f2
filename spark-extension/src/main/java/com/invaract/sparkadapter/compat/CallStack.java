package com.invaract.sparkadapter.compat;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * The calling thread's stack. A walk costs a fraction of a millisecond, so reads never take one.
 */
public final class CallStack {
  private static final List<String> PLATFORM =
      List.of(
          "java.",
          "jdk.",
          "sun.",
          "com.sun.",
          "scala.",
          "py4j.",
          "org.apache.",
          "org.sparkproject.",
          "io.delta.",
          "io.netty.",
          "com.databricks.",
          "com.invaract.");

  private CallStack() {}

  /**
   * Returns the frames outside Invaract, innermost first, as {@code SimpleClassName.method}.
   * Packages are left out because Spark moves its classes between them.
   */
  public static List<String> frames() {
    return StackWalker.getInstance()
        .walk(
            frames ->
                frames
                    .dropWhile(frame -> frame.getClassName().startsWith("com.invaract."))
                    .map(CallStack::name)
                    .collect(Collectors.toList()));
  }

  /** Returns whether one of them is {@code wanted}, or a method of the class of that name. */
  public static boolean has(String wanted) {
    return frames().stream().anyMatch(it -> it.equals(wanted) || it.startsWith(wanted + "."));
  }

  /**
   * Returns those of them that are {@code wanted}, and stops once they are {@code enough}. Asking a
   * frame for its method is the cost.
   */
  public static List<String> framesAmong(Set<String> wanted, Predicate<List<String>> enough) {
    Set<String> types = new HashSet<>();
    for (String frame : wanted) {
      types.add(frame.substring(0, frame.lastIndexOf('.')));
    }
    List<String> found = new ArrayList<>();
    Predicate<StackWalker.StackFrame> isLast =
        frame -> {
          if (!types.contains(simpleName(frame)) || !wanted.contains(name(frame))) {
            return false;
          }
          found.add(name(frame));
          return enough.test(found);
        };
    StackWalker.getInstance().walk(frames -> frames.anyMatch(isLast));
    return found;
  }

  /** Returns the frames, innermost first, as {@code package.Class.method}. */
  public static List<String> qualifiedFrames() {
    return StackWalker.getInstance()
        .walk(
            frames ->
                frames
                    .map(it -> it.getClassName() + "." + it.getMethodName())
                    .collect(Collectors.toList()));
  }

  /** Whether a class or a frame of this name is none of the JVM's, the engine's or Invaract's. */
  public static boolean isOfJob(String name) {
    return PLATFORM.stream().noneMatch(name::startsWith);
  }

  /** Returns the {@code file:line} of the innermost frame that is the job's. */
  public static Optional<String> siteOfJob() {
    return StackWalker.getInstance()
        .walk(
            frames ->
                frames
                    .filter(it -> isOfJob(it.getClassName()) && it.getFileName() != null)
                    .map(it -> it.getFileName() + ":" + it.getLineNumber())
                    .findFirst());
  }

  private static String name(StackWalker.StackFrame frame) {
    return simpleName(frame) + "." + frame.getMethodName();
  }

  private static String simpleName(StackWalker.StackFrame frame) {
    String type = frame.getClassName();
    return type.substring(type.lastIndexOf('.') + 1);
  }
}
