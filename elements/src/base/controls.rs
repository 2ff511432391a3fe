//! What an application sets and reads on an element, from any thread. No lock here is held for long.

use std::sync::Mutex;

use gridfx::Placement;
use gst::glib::subclass::Signal;
use gst::glib::{self, ParamSpec, Value};
use gst::prelude::*;

use super::latency::Latency;
use super::loader::Request;
use super::options::{self, ACTIVE_PROVIDER, Options, STATS};
use super::qos::Qos;
use super::stats::Stats;
use crate::CAT;
use crate::kind::{Action, Kind, Settings};
use crate::properties::Table;

pub struct Controls<K: Kind> {
    tables: (Table<Settings<K>>, Table<Options>),
    /// The properties' values.
    request: Mutex<Request<K::Effect>>,
    pub qos: Mutex<Qos>,
    pub latency: Mutex<Latency>,
    pub stats: Mutex<Stats>,
}

impl<K: Kind> Default for Controls<K> {
    fn default() -> Self {
        Self {
            tables: (Table::new(K::properties()), Table::new(options::properties())),
            request: Mutex::new(Request {
                settings: Default::default(),
                options: Options::default(),
                files_set: 0,
            }),
            qos: Mutex::default(),
            latency: Mutex::default(),
            stats: Mutex::default(),
        }
    }
}

impl<K: Kind> Controls<K> {
    /// GObject asks for a class's properties and signals once, and keeps them for good.
    pub fn specs() -> &'static [ParamSpec] {
        let (own, shared) = Self::default().tables;
        [own.specs, shared.specs, options::read_only_specs().into()].concat().leak()
    }

    /// `of` finds the controls of the element that is a signal's first argument.
    pub fn signals(of: fn(&Value) -> &Self) -> &'static [Signal] {
        let signal = |&(name, act): &Action<K>| {
            let handler = move |arguments: &[Value]| {
                act(&mut of(&arguments[0]).request.lock().unwrap().settings);
                None
            };
            Signal::builder(name).action().class_handler(handler).build()
        };
        K::ACTIONS.iter().map(signal).collect::<Vec<_>>().leak()
    }

    pub fn request(&self) -> Request<K::Effect> {
        self.request.lock().unwrap().clone()
    }

    pub fn property(&self, spec: &ParamSpec) -> Value {
        match spec.name() {
            ACTIVE_PROVIDER => self.stats.lock().unwrap().provider().to_value(),
            STATS => self.stats.lock().unwrap().to_structure().to_value(),
            name => {
                let Request { settings, options, .. } = &mut *self.request.lock().unwrap();
                let value = self.tables.0.get(name, settings).or_else(|| self.tables.1.get(name, options));
                value.expect("one of the class's properties")
            }
        }
    }

    /// A bad value stops an element from starting, but is no reason to stop a stream.
    pub fn set_property(&self, element: &gst::Element, spec: &ParamSpec, value: &Value) {
        let started = element.current_state() > gst::State::Ready;
        let mut request = self.request.lock().unwrap();
        let mut changed = request.clone();
        self.tables.0.set(spec.name(), &mut changed.settings, value);
        self.tables.1.set(spec.name(), &mut changed.options, value);
        changed.files_set += u64::from(spec.is::<glib::ParamSpecString>());
        match K::check(&changed.settings) {
            Err(error) if started => {
                drop(request);
                gst::element_warning!(element, gst::LibraryError::Settings, ("{error}"));
            }
            _ => *request = changed,
        }
    }

    pub fn reset(&self) {
        *self.qos.lock().unwrap() = Qos::default();
        *self.latency.lock().unwrap() = Latency::default();
        *self.stats.lock().unwrap() = Stats::default();
    }

    /// Says where newly loaded networks run.
    pub fn announce(&self, element: &gst::Element, placements: &[Placement]) {
        for Placement { network, provider, partial, reason } in placements {
            let share = if *partial { ", but for the operators that it leaves to the CPU" } else { "" };
            gst::info!(CAT, obj = element, "{network} runs on {provider}{share}: {reason}");
        }
        self.stats.lock().unwrap().place(placements);
        element.notify(ACTIVE_PROVIDER);
    }
}
