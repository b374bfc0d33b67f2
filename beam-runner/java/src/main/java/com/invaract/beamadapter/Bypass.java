package com.invaract.beamadapter;

import com.invaract.verification.ContractViolationException;
import com.invaract.verification.bridge.Mode;
import com.invaract.verification.bridge.Refusals;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.beam.sdk.PipelineRunner;

/**
 * Stops a run that goes round the gate, as {@code FlinkRunner.fromOptions(options).run(pipeline)}
 * does. Such a runner shows the gate no pipeline, but it reads the options before it starts one.
 */
final class Bypass {
  private Bypass() {}

  /** Returns whether this thread is in a runner's {@code run}, and the gate has not called it. */
  static boolean isUnderWay() {
    List<Class<?>> runners =
        StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE)
            .walk(
                frames ->
                    frames
                        .filter(it -> PipelineRunner.class.isAssignableFrom(it.getDeclaringClass()))
                        .filter(it -> it.getMethodName().equals("run"))
                        .map(StackWalker.StackFrame::getDeclaringClass)
                        .collect(Collectors.toList()));
    // A delegate may call the runner that it wraps on another thread.
    return !runners.isEmpty() && !runners.contains(InvaractRunner.class) && Delegate.isIdle();
  }

  /** Throws, unless the gate only warns or is off. */
  static void stop(InvaractOptions options) {
    ContractViolationException refusal =
        Refusals.unverifiable(
            "The job hands its pipeline straight to a runner, so the gate cannot check it",
            "Call pipeline.run(), or call InvaractBeam.verify(pipeline) before the runner's run.");
    Mode mode = Settings.modeOf(Settings.of(options));
    if (mode == Mode.ENFORCE) {
      throw refusal;
    }
    if (mode == Mode.WARN) {
      Enforcer.LOG.error("{}", Mode.warnMessage(refusal));
    }
  }
}
