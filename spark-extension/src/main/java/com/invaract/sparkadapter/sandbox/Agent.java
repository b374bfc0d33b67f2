package com.invaract.sparkadapter.sandbox;

import com.invaract.sparkadapter.observe.Sandboxed;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.security.ProtectionDomain;
import java.util.List;
import java.util.Set;

/**
 * Puts a JVM in a sandbox. A job can set any of Spark's settings again, so settings alone could not
 * keep it there. The agent has the methods that {@link Hooks} lists call the sandbox first.
 */
public final class Agent implements ClassFileTransformer {
  private static final String ASM = "org/apache/xbean/asm9/ClassReader.class";
  private static final String BEAM_GATE = "com/invaract/beamadapter/InvaractRunner.class";

  /** Spark brings the library that rewrites classes. */
  private final boolean canRewrite = ClassLoader.getSystemResource(ASM) != null;

  private Agent() {}

  public static void premain(String unused, Instrumentation jvm) throws UnmodifiableClassException {
    // That JVM only puts together the command of the next.
    if (Sandboxed.FOLDER == null
        || System.getProperty("sun.java.command", "")
            .startsWith("org.apache.spark.launcher.Main")) {
      return;
    }
    // Netty's own sockets would go round the hook on the JVM's.
    for (String shading : List.of("", "io.grpc.netty.shaded.", "org.sparkproject.")) {
      System.setProperty(shading + "io.netty.transport.noNative", "true");
    }
    System.setProperty("derby.stream.error.file", Sandboxed.FOLDER + "/derby.log");
    System.setProperty("derby.system.durability", "test");
    Set<String> hooked = Hooks.classes();
    jvm.addTransformer(new Agent(), true);
    for (Class<?> loaded : jvm.getAllLoadedClasses()) {
      if (hooked.contains(loaded.getName())) {
        jvm.retransformClasses(loaded);
      }
    }
  }

  @Override
  public byte[] transform(
      ClassLoader loader, String path, Class<?> known, ProtectionDomain domain, byte[] bytes) {
    if ("org/apache/beam/sdk/Pipeline".equals(path) && loader.getResource(BEAM_GATE) == null) {
      halt("a Beam job whose class path lacks invaract-beam.jar");
    }
    if (!canRewrite && "org/apache/spark/SparkConf".equals(path)) {
      halt("a Spark that is not on the JVM's own class path, as spark-submit would put it");
    }
    List<Hooks.Hook> hooks = path == null || !canRewrite ? null : Hooks.of(path.replace('/', '.'));
    try {
      return hooks == null ? null : Weaver.weave(bytes, hooks);
    } catch (RuntimeException | LinkageError e) {
      halt("a job whose " + path + " it cannot redirect (" + e + ")");
      return null;
    }
  }

  /** The JVM would take no notice of an exception, and go on with the class as it is. */
  private static void halt(String what) {
    try {
      Notes.add("stopped", what);
    } finally {
      Runtime.getRuntime().halt(2);
    }
  }
}
