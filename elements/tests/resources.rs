//! Memory and CPU use. These are the whole process's, so the program has one test.

mod support;

use std::time::Duration;

use gst_video::VideoFormat;
use support::*;

fn status_field(file: &str, index: usize) -> u64 {
    let text = std::fs::read_to_string(file).unwrap();
    text.rsplit(')').next().unwrap().split_whitespace().nth(index).unwrap().parse().unwrap()
}

fn resident_megabytes() -> u64 {
    status_field("/proc/self/statm", 1) / 256
}

fn cpu_ticks() -> u64 {
    status_field("/proc/self/stat", 11) + status_field("/proc/self/stat", 12)
}

fn new_sizes_do_not_add_up(description: &str) {
    let picture = scene(800, 450);
    let mut rig = Rig::new(description, &info(VideoFormat::I420, 800, 450));
    let mut show_sizes = |steps: std::ops::Range<u32>| {
        for step in steps {
            let (width, height) = (800 - 4 * step, 450 - 2 * step);
            rig.change_to(&info(VideoFormat::I420, width, height));
            rig.filter(&image::imageops::crop_imm(&picture, 0, 0, width, height).to_image());
        }
        resident_megabytes()
    };
    let (warm, after) = (show_sizes(0..10), show_sizes(10..50));
    assert!(after <= warm + 6, "{description} went from {warm} to {after} MB");
}

fn waiting_costs_no_cpu(description: &str) {
    let mut cameras = [(); 4].map(|()| Rig::new(description, &info(VideoFormat::Yuy2, 640, 360)));
    let picture = scene(640, 360);
    for _ in 0..5 {
        cameras.iter_mut().for_each(|camera| drop(camera.filter(&picture)));
    }
    let before = cpu_ticks();
    std::thread::sleep(Duration::from_millis(500));
    assert!(cpu_ticks() - before <= 5, "{description}");
}

#[test]
fn memory_stays_flat_and_idle_streams_sleep() {
    for subject in subjects() {
        new_sizes_do_not_add_up(&subject.description);
        waiting_costs_no_cpu(&subject.description);
    }
}
