package com.invaract.sparkadapter.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** The draft that a dry run has left. In its text, {@code $DB} stands for the job's database. */
public record DraftFile(PublishedRun published, String text) {
  /** Returns {@code others}, and the settings of a dry run that has no contract. */
  public static String[] settings(Job job, String... others) {
    String[] own = {"contract=", "dryRun=true", "draftPath=$DIR-published/draft.yaml"};
    return PublishedRun.settings(job, with(own, others));
  }

  /** Ends the job, and asserts that its draft lints clean. */
  public static DraftFile by(Job job) throws Exception {
    PublishedRun published = PublishedRun.by(job);
    Path file = published.folder().resolve("draft.yaml");
    assertThat(Cli.passes("lint", file.toString()))
        .isEqualTo("1 file checked: 0 errors, 0 warnings\n");
    return new DraftFile(published, general(job, Files.readString(file)));
  }

  /** Returns what {@code invaract infer} makes of the job's report. */
  public String inferred(Job job) throws Exception {
    return general(job, Cli.passes("infer", published.folder().toString()));
  }

  /** Returns {@code others}, and the settings that hold any job strictly to this draft. */
  public String[] enforcing(Job job, String... others) {
    String[] own = {
      "contract=" + job.file("draft.yaml", text),
      "rejectUndeclaredInputs=true",
      "rejectUndeclaredFields=true"
    };
    return with(own, others);
  }

  private static String general(Job job, String text) {
    return text.replaceAll(job.database + "(?![0-9])", "\\$DB");
  }

  private static String[] with(String[] first, String[] second) {
    return Stream.concat(Stream.of(first), Stream.of(second)).toArray(String[]::new);
  }
}
