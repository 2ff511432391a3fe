//! The probe's stand-in on other systems than Linux. There `auto` keeps to the CPU, and a provider that is
//! asked for by name starts unproved.

use super::provider::Provider;
use super::runtime::Runtime;

pub fn may_have_device(_: Provider) -> bool {
    false
}

pub fn approve(_: &Runtime, _: Provider, _device_id: u32, _by_name: bool) -> Result<(), String> {
    Ok(())
}
