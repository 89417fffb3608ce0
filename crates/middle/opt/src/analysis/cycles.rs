//! Which nodes of a graph lie on a cycle, by Tarjan's strongly connected components (1972), without recursion.

/// `successors` lists the edges of each node.
pub fn on_cycle(successors: &[Vec<usize>]) -> Vec<bool> {
    const UNSEEN: usize = usize::MAX;
    const CLOSED: usize = usize::MAX - 1;
    // A node's index in `open`, and the lowest such index that it leads to.
    let (mut index, mut low_link) = (vec![UNSEEN; successors.len()], vec![0; successors.len()]);
    let (mut open, mut is_on_cycle) = (Vec::new(), vec![false; successors.len()]);
    let mut path = Vec::new();
    for root in 0..successors.len() {
        if index[root] == UNSEEN {
            path.push((root, successors[root].iter()));
        }
        while let Some((node, left)) = path.last_mut() {
            let node = *node;
            if index[node] == UNSEEN {
                (index[node], low_link[node]) = (open.len(), open.len());
                open.push(node);
            }
            match left.next() {
                Some(&next) if index[next] == UNSEEN => path.push((next, successors[next].iter())),
                Some(&next) => {
                    low_link[node] = low_link[node].min(index[next]);
                    is_on_cycle[node] |= next == node;
                }
                None if low_link[node] < index[node] => {
                    path.pop();
                    let parent = path.last().expect("a root leads to no open node").0;
                    low_link[parent] = low_link[parent].min(low_link[node]);
                }
                None => {
                    path.pop();
                    let has_several = open.len() > index[node] + 1;
                    for member in open.drain(index[node]..) {
                        index[member] = CLOSED;
                        is_on_cycle[member] |= has_several;
                    }
                }
            }
        }
    }
    is_on_cycle
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_a_search_from_each_node() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let count = random.usize(1..12);
            let graph: Vec<Vec<usize>> =
                (0..count).map(|_| (0..random.usize(..3)).map(|_| random.usize(..count)).collect()).collect();
            let comes_back = |start: usize| {
                let mut reached = graph[start].clone();
                for _ in 0..count {
                    reached.extend(reached.clone().iter().flat_map(|&node| &graph[node]));
                    reached.sort_unstable();
                    reached.dedup();
                }
                reached.contains(&start)
            };
            assert_eq!(on_cycle(&graph), (0..count).map(comes_back).collect::<Vec<_>>(), "{graph:?}");
        }
    }
}
