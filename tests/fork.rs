//! Effects in a child that was forked after they had run. Forks are the whole process's, so there is one test.
#![cfg(unix)]

mod support;

use std::panic::{AssertUnwindSafe, catch_unwind};

use gridfx::edges::{self, EdgeDetect};
use gridfx::enhance::HdrNetEnhance;
use gridfx::portrait::WidePortrait;
use gridfx::{Effect, Workers};
use gridfx_scenes::{RgbImage, picture};
use support::Player;

/// Runs `work` in a forked child, which must neither fail nor hang.
fn in_child(work: impl FnOnce()) {
    // SAFETY: the child ends with `_exit`, and uses only the allocator and the code under test.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            libc::alarm(120);
            libc::_exit(catch_unwind(AssertUnwindSafe(work)).is_err().into());
        }
        let mut status = -1;
        assert_eq!((libc::waitpid(child, &mut status, 0), status), (child, 0));
    }
}

fn goes_on_in_a_child<E: Effect>(settings: E::Settings) {
    let photo = picture("astronaut.png");
    let start = || {
        let mut player = Player::<E>::new(settings.clone());
        player.context.workers = Workers::new(2);
        player
    };
    let mut parents = start();
    let expected: Vec<RgbImage> = (0..8).map(|_| parents.play(&photo)).collect();
    let mut inherited = Some(start());
    // Some of these frames leave a network running beside the caller.
    for frame in 0..6 {
        inherited.as_mut().unwrap().play(&photo);
        in_child(|| {
            assert!(start().play(&photo) == expected[0]);
            let mut player = inherited.take().unwrap();
            assert!(player.play(&photo) == expected[frame + 1]);
            in_child(|| assert!(player.play(&photo) == expected[frame + 2]));
        });
    }
    in_child(|| drop((parents, inherited)));
}

#[test]
fn new_and_inherited_effects_work_in_a_forked_child() {
    goes_on_in_a_child::<EdgeDetect>(edges::Settings::DEFAULT);
    let hed = edges::Settings { method: edges::Method::Hed, max_resolution: 128, ..edges::Settings::DEFAULT };
    goes_on_in_a_child::<EdgeDetect>(hed);
    goes_on_in_a_child::<HdrNetEnhance>(Default::default());
    goes_on_in_a_child::<WidePortrait>(Default::default());
}
