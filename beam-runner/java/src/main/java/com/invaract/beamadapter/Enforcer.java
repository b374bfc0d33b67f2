package com.invaract.beamadapter;

import com.invaract.verification.ContractViolationException;
import com.invaract.verification.bridge.Core;
import com.invaract.verification.bridge.Failures;
import com.invaract.verification.bridge.Gate;
import com.invaract.verification.bridge.Message;
import com.invaract.verification.bridge.Mode;
import com.invaract.verification.bridge.Opening;
import com.invaract.verification.bridge.Refusals;
import com.invaract.verification.notification.Publisher;
import com.invaract.verification.notification.RefusedStart;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.options.PipelineOptions;
import org.apache.beam.sdk.util.ReleaseInfo;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Opens a gate, puts a pipeline to it, and acts on the verdict. */
final class Enforcer {
  static final Logger LOG = LoggerFactory.getLogger("com.invaract");

  private Enforcer() {}

  /**
   * Gives the core's pass to {@code then}, or throws its refusal. The verdict is published while
   * {@code then} runs, and is out by the time this returns or throws. A gate that does not enforce
   * may have no pass to give.
   *
   * @param mayRun whether the pipeline is to be given its guards
   */
  static <T> T enforce(
      Pipeline pipeline,
      InvaractOptions options,
      boolean mayRun,
      Function<Optional<Pass>, T> then) {
    Map<String, String> settings = failingClosed(() -> Settings.of(options));
    Mode mode = Settings.modeOf(settings);
    Opening start = new Opening(Core.bundled(), "beamJava", settings, new BeamFiles());
    Optional<Gate> gate = inMode(mode, () -> starting(start, options, () -> open(start, options)));
    Optional<Publisher> opened =
        gate.flatMap(
            it ->
                inMode(
                    mode,
                    () -> starting(start, options, () -> Publisher.open(it, start.files::write))));
    if (opened.isEmpty()) {
      return then.apply(Optional.empty());
    }
    try (Publisher publisher = opened.get()) {
      Callable<Message> verdict =
          () -> {
            Message answer = verdict(gate.get(), pipeline, options);
            if (mayRun && answer.has("pass")) {
              Guards.insert(pipeline, answer.object("pass"), options);
            }
            return answer;
          };
      return then.apply(
          inMode(mode, () -> pass(starting(start, options, verdict), publisher))
              .map(pass -> new Pass(pass, settings, gate.get(), publisher)));
    }
  }

  private static <T> Optional<T> inMode(Mode mode, Supplier<T> step) {
    try {
      return mode == Mode.OFF ? Optional.empty() : Optional.of(step.get());
    } catch (RuntimeException | LinkageError e) {
      if (mode == Mode.ENFORCE) {
        throw e;
      }
      LOG.error("{}", Mode.warnMessage(e));
      return Optional.empty();
    }
  }

  /** Takes a step before the verdict, and publishes its refusal in the verdict's place. */
  private static <T> T starting(Opening start, InvaractOptions options, Callable<T> step) {
    try {
      return failingClosed(step);
    } catch (ContractViolationException e) {
      RefusedStart.publish(start, e, jobOf(options));
      throw e;
    }
  }

  private static <T> T failingClosed(Callable<T> step) {
    try {
      return step.call();
    } catch (ContractViolationException e) {
      throw e;
    } catch (Exception | LinkageError | StackOverflowError e) {
      throw Refusals.unverifiable(
          "The pipeline could not be read: " + Failures.placeOf(e),
          "Check that Beam itself accepts the pipeline. If so, report this, with Beam's version.");
    }
  }

  private static Message pass(Message answer, Publisher publisher) {
    if (answer.has("refuse")) {
      Message refusal = answer.object("refuse");
      publisher.publish(refusal.texts("events"));
      throw refusal.toException();
    }
    if (!answer.has("pass")) {
      throw Refusals.fault("Invaract's core gave no verdict");
    }
    Message pass = answer.object("pass");
    publisher.publish(pass.texts("events"));
    pass.texts("notes").forEach(note -> LOG.info("{}", note));
    pass.texts("warnings").forEach(warning -> LOG.warn("{}", warning));
    return pass;
  }

  private static Gate open(Opening start, InvaractOptions options) {
    Gate gate = start.open(BeamFiles.workingDirectory());
    gate.warnings().forEach(warning -> LOG.warn("{}", warning));
    gate.describeJob(jobOf(options));
    return gate;
  }

  private static Map<String, String> jobOf(InvaractOptions options) {
    Map<String, String> job = new HashMap<>();
    job.put("engineVersion", ReleaseInfo.getReleaseInfo().getVersion());
    job.put("name", options.getJobName());
    // Beam gives this name to every job that calls `Pipeline.create()` with no options.
    if (String.valueOf(options.getJobName()).startsWith("pipeline-")) {
      job.put("script", CommandLine.program());
    }
    job.put("user", System.getProperty("user.name"));
    return job;
  }

  private static Message verdict(Gate gate, Pipeline pipeline, InvaractOptions options)
      throws ReflectiveOperationException {
    Map<String, Object> description = StepTable.of(pipeline).describe(pipeline, gate.guide());
    Object project = Probe.option(options, "bigQueryProject");
    description.put("project", project == null ? Probe.option(options, "project") : project);
    description.put("isTemplate", isTemplate(pipeline, options));
    return gate.check("checkPipeline", request -> request.name("pipeline").value(description));
  }

  static boolean isTemplate(Pipeline pipeline, PipelineOptions options) {
    return failingClosed(
        () ->
            Probe.option(options, "templateLocation") != null
                || Probe.option(pipeline.getOptions(), "templateLocation") != null);
  }
}
