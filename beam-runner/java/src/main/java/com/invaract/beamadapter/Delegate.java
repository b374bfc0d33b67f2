package com.invaract.beamadapter;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.PipelineResult;
import org.apache.beam.sdk.PipelineRunner;
import org.apache.beam.sdk.options.PipelineOptions;
import org.apache.beam.sdk.options.PipelineOptionsFactory;
import org.apache.beam.sdk.util.InstanceBuilder;

/**
 * The real runner. It is never made the runner in the options: any pipeline that shares them and
 * starts meanwhile, on any thread, would go straight to it.
 */
final class Delegate {
  /** The pipelines that have passed, and are now with their delegates. */
  private static final Set<Pipeline> RUNNING = ConcurrentHashMap.newKeySet();

  /** The options name the real runner, and an {@link Interception} has put the gate before it. */
  final boolean isJobsOwn;

  private final InvaractOptions options;
  private PipelineRunner<?> runner;

  /** What a wrapper made the runner in the options when it was created, and expects to find. */
  private Class<? extends PipelineRunner<?>> chosen;

  Delegate(InvaractOptions options) {
    this.options = options;
    isJobsOwn = !InvaractRunner.class.equals(options.getRunner());
  }

  /**
   * Creates the runner, as runners adjust the options before a pipeline is built. A job that is
   * only checked goes without, since that can take credentials.
   */
  void prepare() {
    if (isCheckOnly(options)) {
      return;
    }
    Class<? extends PipelineRunner<?>> type;
    try {
      type = type();
    } catch (IllegalArgumentException reportedByRun) {
      return;
    }
    create(type);
  }

  /** The shim reads this itself, before a check and where there is none. A preflight implies it. */
  static boolean isCheckOnly(InvaractOptions options) {
    return Settings.isOn(options.getInvaractCheckOnly())
        || System.getenv("INVARACT_SANDBOX") != null;
  }

  /** A delegate that wraps another runner may call the pipeline's {@code run} again. */
  static boolean isRunning(Pipeline pipeline) {
    return RUNNING.contains(pipeline);
  }

  static boolean isIdle() {
    return RUNNING.isEmpty();
  }

  private Class<? extends PipelineRunner<?>> type() {
    String name = options.getInvaractDelegate();
    return isJobsOwn
        ? options.getRunner()
        : find(name == null || name.isBlank() ? "DirectRunner" : name.trim());
  }

  PipelineResult run(Pipeline pipeline) {
    if (runner == null) {
      create(type());
    }
    boolean isOutermost = RUNNING.add(pipeline);
    Class<? extends PipelineRunner<?>> gate = options.getRunner();
    try {
      choose(chosen);
      return runner.run(pipeline);
    } finally {
      if (isOutermost) {
        RUNNING.remove(pipeline);
      }
      choose(gate);
    }
  }

  private void create(Class<? extends PipelineRunner<?>> type) {
    Class<? extends PipelineRunner<?>> gate = options.getRunner();
    try {
      runner =
          InstanceBuilder.ofType(PipelineRunner.class)
              .fromClass(type)
              .fromFactoryMethod("fromOptions")
              .withArg(PipelineOptions.class, options)
              .build();
      chosen = options.getRunner();
    } finally {
      choose(gate);
    }
  }

  private void choose(Class<? extends PipelineRunner<?>> type) {
    if (!type.equals(options.getRunner())) {
      options.setRunner(type);
    }
  }

  /** Takes every name that {@code --runner} takes. */
  private static Class<? extends PipelineRunner<?>> find(String name) {
    Class<? extends PipelineRunner<?>> type;
    try {
      type = PipelineOptionsFactory.fromArgs("--runner=" + name).create().getRunner();
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(
          "--invaractDelegate names no runner on the class path. " + e.getMessage(), e);
    }
    if (type.equals(InvaractRunner.class)) {
      throw new IllegalArgumentException(
          "--invaractDelegate names Invaract itself. Name the runner that is to run the pipeline.");
    }
    return type;
  }
}
