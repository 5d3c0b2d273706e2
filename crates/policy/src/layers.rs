//! Chooses the tables of `config.toml` that apply to a run, and ranks them with the flags.

use std::path::PathBuf;

use crate::network::Mode;
use crate::{Error, Facts, Project, Purpose, RealPath, Request, Resolver, Settings, Source};

/// Settings from one source, with the folder that their relative paths start from.
#[derive(Clone, Debug)]
pub(crate) struct Layer {
    pub source: Source,
    pub base: PathBuf,
    pub settings: Settings,
    /// The widest network that a project's table leaves to the projects below it.
    widest_network: Mode,
}

/// The layers that apply to a run, weakest first.
#[derive(Clone, Debug, Default)]
pub(crate) struct Layers(Vec<Layer>);

impl Layers {
    pub fn select(
        request: &Request<'_>,
        project: &Project,
        facts: &Facts,
        resolver: &Resolver<'_>,
    ) -> Result<Self, Error> {
        let config = request.config;
        let mut general = vec![(Source::Run, &config.run)];
        general.extend(request.profile.tables.iter().map(|(source, settings)| (source.clone(), settings)));
        // Whatever the user wrote beats what is built in.
        general.sort_by_key(|(source, _)| !matches!(source, Source::BuiltIn(_)));
        let layer = |source: &Source, base: &RealPath, settings| Layer {
            source: source.clone(),
            base: base.to_path_buf(),
            settings,
            widest_network: Mode::Open,
        };
        let mut layers: Vec<_> =
            general.iter().map(|(source, set)| layer(source, &project.root, (*set).clone())).collect();

        // A run can make a subfolder look like a project of its own, and that must shed no restriction.
        let mut around = Vec::new();
        if !config.project.is_empty()
            || general.iter().any(|(_, set)| !set.hide.is_empty() || !set.protect.is_empty())
        {
            for folder in project.root.lineage().skip(1) {
                around.push((resolver.former_project(&folder)?, folder));
            }
        }
        for (_, folder) in around.iter().filter(|(identity, _)| identity.is_some()) {
            layers.extend(general.iter().map(|(source, set)| layer(source, folder, carve_outs(set))));
        }

        let mut own_tables = Vec::new();
        for (key, settings) in &config.project {
            // A path that the user cannot follow is neither this project nor a folder above it.
            let Ok(table) = resolver.resolve(&facts.expand(key.0.as_ref(), &project.root)) else { continue };
            let by = Source::Project(key.0.clone());
            if table.path == project.root || table.path == *project.identity() {
                if let Some(link) =
                    resolver.suspect_on_the_way(&table, &[], std::slice::from_ref(&project.root))?
                {
                    return Err(Error::PlantedLink { link: link.into(), target: table.path, by });
                }
                own_tables.push(layer(&by, &project.root, settings.clone()));
            }
            let is_its_table = |(identity, folder): &&(Option<RealPath>, RealPath)| {
                *folder == table.path || identity.as_ref() == Some(&table.path)
            };
            layers.extend(around.iter().filter(is_its_table).map(|(_, folder)| Layer {
                widest_network: settings.network_mode().unwrap_or_default(),
                ..layer(&by, folder, restrictions(settings))
            }));
        }
        layers.extend(own_tables);
        let mut flags = request.flags.clone();
        if let Purpose::Errand { may_write } = request.purpose {
            (flags.read_only, flags.trace, flags.net) = (Some(!may_write), Some(false), Some(Mode::Off));
        }
        layers.push(layer(&Source::Flag, &facts.working_directory, flags));
        let mut layers = Self(layers);
        let implied = request.profile.implied_by(request.command, layers.switch(|set| set.read_only));
        layers.0.push(layer(&Source::Flag, &facts.working_directory, implied));
        Ok(layers)
    }

    /// The strongest layer's word on a switch.
    pub fn switch(&self, pick: impl Fn(&Settings) -> Option<bool>) -> bool {
        self.value(pick) == Some(true)
    }

    pub fn value<T>(&self, pick: impl Fn(&Settings) -> Option<T>) -> Option<T> {
        self.0.iter().rev().find_map(|layer| pick(&layer.settings))
    }

    pub fn network_mode(&self) -> Mode {
        self.network_mode_by(|_| true)
    }

    pub fn network_mode_by(&self, counts: impl Fn(&Source) -> bool) -> Mode {
        let apply = |mode: Mode, layer: &Layer| {
            layer.settings.network_mode().unwrap_or(mode.max(layer.widest_network))
        };
        self.0.iter().filter(|layer| counts(&layer.source)).fold(Mode::Open, apply)
    }

    /// `None` where the network is open by default.
    pub fn deciding_the_network(&self) -> Option<&Layer> {
        let mode = self.network_mode();
        let narrows = |layer: &Layer| mode != Mode::Open && layer.widest_network == mode;
        self.0.iter().rfind(|layer| layer.settings.network_mode() == Some(mode) || narrows(layer))
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Layer> {
        self.0.iter()
    }

    /// Every layer's items of a list.
    pub fn list<'a, T: 'a>(
        &'a self,
        pick: impl Fn(&'a Settings) -> &'a [T],
    ) -> impl Iterator<Item = (&'a Layer, &'a T)> {
        self.0.iter().flat_map(move |layer| pick(&layer.settings).iter().map(move |item| (layer, item)))
    }
}

fn carve_outs(settings: &Settings) -> Settings {
    Settings { hide: settings.hide.clone(), protect: settings.protect.clone(), ..Settings::default() }
}

/// What a project's table leaves to the projects below it. With no `..`, a new setting cannot be forgotten.
fn restrictions(settings: &Settings) -> Settings {
    let Settings {
        read_only,
        read_confine,
        strict,
        // The carve-outs and the layer's widest network have these.
        hide: _,
        protect: _,
        net: _,
        allow_hosts: _,
        // These restrict nothing.
        read: _,
        write: _,
        env: _,
        acknowledge: _,
        trace: _,
        keychain: _,
        allow_ports: _,
        publish: _,
        ssh_agent: _,
        credentials: _,
        backend: _,
        extends: _,
        agent: _,
    } = settings;
    let [read_only, read_confine, strict] =
        [read_only, read_confine, strict].map(|switch| switch.filter(|on| *on));
    Settings { read_only, read_confine, strict, ..carve_outs(settings) }
}
