//! The JNI export.

use jni::EnvUnowned;
use jni::errors::{Error, ThrowRuntimeExAndDefault};
use jni::objects::{JByteArray, JClass};

#[unsafe(no_mangle)]
pub extern "system" fn Java_com_invaract_verification_bridge_NativeCore_dispatch<'local>(
    mut env: EnvUnowned<'local>,
    _class: JClass<'local>,
    request: JByteArray<'local>,
) -> JByteArray<'local> {
    env.with_env(|env| -> Result<JByteArray<'local>, Error> {
        let answer = crate::dispatch(&env.convert_byte_array(&request)?);
        env.byte_array_from_slice(answer.as_bytes())
    })
    .resolve::<ThrowRuntimeExAndDefault>()
}
