package com.invaract.beamadapter;

import com.invaract.beamadapter.guard.Members;
import com.invaract.verification.bridge.Pinned;
import com.invaract.verification.bridge.Refusals;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.PipelineRunner;
import org.apache.beam.sdk.options.PipelineOptions;
import org.apache.beam.sdk.options.PipelineOptionsFactory;

/**
 * Has the gate run a pipeline whose options name a contract and some other runner.
 *
 * <p>Beam has no hook around a run. But it shows each set of options to the registrars of file
 * systems, at the latest when a pipeline is created. This then replaces the map behind the options
 * with one that answers {@link InvaractRunner} to one question: which runner Beam is to create for
 * a run. Every other reader sees the job's own runner, and nothing is swapped back, so threads that
 * share the options cannot slip past.
 */
@SuppressWarnings("serial")
final class Interception extends ConcurrentHashMap<String, Object> {
  private static final String VALUES = "options";

  private final transient PipelineOptions options;
  private final transient Object gate;
  private volatile boolean hasVerified;
  private volatile boolean hasAllowedBypass;

  private Interception(PipelineOptions options, Map<String, Object> values)
      throws ReflectiveOperationException {
    super(values);
    this.options = options;
    String bound = Proxy.getInvocationHandler(options).getClass().getName() + "$BoundValue";
    Method of =
        Class.forName(bound, true, PipelineOptions.class.getClassLoader())
            .getDeclaredMethod("fromExplicitOption", Object.class);
    of.setAccessible(true);
    gate = of.invoke(null, InvaractRunner.class);
  }

  /** {@code isVerified} if the job has called the gate itself for a pipeline with these options. */
  @SuppressWarnings("unchecked")
  static synchronized void install(PipelineOptions options, boolean isVerified) {
    try {
      Object handler = Proxy.getInvocationHandler(options);
      Map<String, Object> values = (Map<String, Object>) Members.get(handler, VALUES);
      if (!(values instanceof Interception)) {
        values = new Interception(options, values);
        Members.set(handler, VALUES, values);
      }
      ((Interception) values).hasVerified |= isVerified;
    } catch (ReflectiveOperationException | RuntimeException | LinkageError e) {
      if (!isVerified
          && asksForGate(options)
          && !InvaractRunner.class.equals(options.getRunner())) {
        throw Refusals.unverifiable(
            "The job has a contract and another runner, and this Beam hides its runs from the gate",
            "Pass --runner=InvaractRunner, and name the job's runner in --invaractDelegate.");
      }
    }
  }

  /**
   * Returns whether the options, or failing those the command line, name a contract or a dry run,
   * or there is a pinned file.
   */
  static boolean asksForGate(PipelineOptions options) {
    InvaractOptions settings = options.as(InvaractOptions.class);
    if (!names(settings)) {
      String[] flags = CommandLine.flags().toArray(String[]::new);
      InvaractOptions given = PipelineOptionsFactory.fromArgs(flags).as(InvaractOptions.class);
      if (names(given) || Pinned.isSet()) {
        Settings.fill(settings, given);
      }
    }
    return names(settings) || Pinned.isSet();
  }

  @Override
  public Object get(Object key) {
    // Beam's runners all read this as a run starts, and a job's steps seldom do.
    if ("experiments".equals(key)
        && !hasVerified
        && !hasAllowedBypass
        && Bypass.isUnderWay()
        && asksForGate(options)) {
      Bypass.stop(options.as(InvaractOptions.class));
      hasAllowedBypass = true;
    }
    return "runner".equals(key) && isForRun() && (asksForGate(options) || hasVerified)
        ? gate
        : super.get(key);
  }

  private static boolean names(InvaractOptions settings) {
    return settings.getInvaractContract() != null || Settings.isOn(settings.getInvaractDryRun());
  }

  /** {@code Pipeline.create} also makes a runner, but only for it to adjust the options. */
  private static boolean isForRun() {
    List<String> callers =
        StackWalker.getInstance()
            .walk(
                frames ->
                    frames
                        .limit(8)
                        .dropWhile(it -> !it.getMethodName().equals("getRunner"))
                        .map(it -> it.getClassName() + "." + it.getMethodName())
                        .collect(Collectors.toList()));
    return callers.size() > 2
        && callers.get(1).equals(PipelineRunner.class.getName() + ".fromOptions")
        && !callers.get(2).equals(Pipeline.class.getName() + ".create");
  }
}
