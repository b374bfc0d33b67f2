package com.invaract.sparkadapter.compat;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.invaract.sparkadapter.testing.Engine;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** An older Spark stands in for a build that has lost a member of its version. */
@Tag("every-spark")
class SparkInternalsTest {
  @ParameterizedTest
  @CsvSource({
    "4, 0, SparkSessionExtensions.injectHintResolutionRule",
    "4, 2, InsertIntoStatement.withSchemaEvolution"
  })
  void aSparkMustHaveTheMembersOfItsVersion(int major, int minor, String member) {
    String version = major + "." + minor + ".0";

    if (Engine.since(major, minor)) {
      assertThatCode(() -> SparkInternals.requireOf(version)).doesNotThrowAnyException();
    } else {
      assertThatThrownBy(() -> SparkInternals.requireOf(version)).hasMessageContaining(member);
    }
  }
}
